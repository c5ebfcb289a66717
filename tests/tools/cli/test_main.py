import subprocess
import sys

import pytest
from PIL import Image
from typer.main import get_command

from device.version import VERSION
from tools.cli.main import app
from tools.demo import story
from tools.demo.hands import Hand
from tools.site.db.store import DATABASE


def commands(command, path=()):
    yield path
    for name in command.list_commands(None) if hasattr(command, "commands") else ():
        yield from commands(command.get_command(None, name), (*path, name))


@pytest.mark.parametrize("command", list(commands(get_command(app))), ids=" ".join)
def test_every_help_has_an_example(palmgate, command):
    assert "Example: palmgate" in palmgate(*command, "--help").out


def test_the_version_needs_no_site(palmgate):
    assert palmgate("--site", "nowhere", "--version").out == f"palmgate {VERSION}\n"


def test_the_commands_load_without_the_pipeline():
    script = "import sys, tools.cli.main; assert not {'numba', 'onnxruntime'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_revocation_and_a_lockdown_do_not_wait_for_numpy():
    script = (
        "import sys, tools.cli.main, tools.cli.people.access, tools.cli.doors.door;"
        "assert 'numpy' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_site_comes_from_the_option_the_environment_or_the_folder(palmgate, monkeypatch):
    assert "no site in" in palmgate("--site", palmgate.site / "other", "people", status=2).err
    monkeypatch.delenv("PALMGATE_SITE")
    monkeypatch.chdir(palmgate.site)
    assert "Nobody" in palmgate("people").out


def test_a_damaged_site_is_an_error_and_is_left_as_it_is(palmgate):
    (palmgate.site / DATABASE).write_text("not a database " * 99)
    for command in ("people", "init"):
        assert "database cannot be used" in palmgate(command, status=2).err
    assert (palmgate.site / DATABASE).read_text() == "not a database " * 99


def test_the_demo_can_be_rerun_and_fails_if_a_stranger_gets_in(palmgate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(story, "MEMBERS", {"Ada": [Hand(1)]})
    monkeypatch.setattr(story, "STRANGERS", [Hand(2)])
    assert "1 of 1 strangers refused" in palmgate("demo").out
    with Image.open("palmgate-demo/steps.png") as picture:
        assert picture.width > 1000
    monkeypatch.setattr(story, "STRANGERS", [Hand(1)])
    assert "0 of 1 strangers refused" in palmgate("demo", status=1).out
    assert palmgate.palms() == {}
