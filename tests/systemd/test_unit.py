import ast
import json
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from device.formats.config import Config
from device.outputs.settings import PinSettings

ROOT = Path(__file__).parents[2]
UNIT = ROOT / "systemd" / "palmgate-door.service"
SERVER_UNIT = ROOT / "systemd" / "server" / "palmgate-server.service"
FROM_APT = {"lgpio", "libcamera", "picamera2"}

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


def analyse(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


def verify(text, folder):
    """The programs have to exist, so stand-ins take the place of the installed ones."""
    for program in re.findall(r"^Exec\w+=/opt/[\w-]+/venv/bin/(\S+)", text, re.MULTILINE):
        (folder / program).symlink_to(sys.executable)
    (folder / UNIT.name).write_text(re.sub(r"/opt/[\w-]+/venv/bin", str(folder), text))
    return analyse("verify", "--recursive-errors=no", folder / UNIT.name)


def pinned(lock):
    return set(re.findall(r"^([\w-]+)==(\S+)", lock.read_text(), re.MULTILINE))


@needs_systemd
@pytest.mark.parametrize("unit", [UNIT, SERVER_UNIT], ids=["door", "server"])
def test_verify_is_clean(tmp_path, unit):
    result = verify(unit.read_text(), tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@needs_systemd
def test_verify_would_notice_a_misspelt_key(tmp_path):
    assert verify(UNIT.read_text().replace("WatchdogSec", "WatchdogSecs"), tmp_path).returncode


@needs_systemd
@pytest.mark.parametrize("unit", [UNIT, SERVER_UNIT], ids=["door", "server"])
def test_exposure_is_at_most_three(unit):
    report = analyse("security", "--offline=true", unit).stdout
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1]) <= 3.0


def test_restarts_for_ever_and_leaves_out_what_breaks_the_door():
    keys = dict(re.findall(r"^(\w+)=(.*)", UNIT.read_text(), re.MULTILINE))
    assert (keys["Restart"], keys["StartLimitIntervalSec"]) == ("always", "0")
    assert "device.outputs.relay_off" in keys["ExecStopPost"]
    assert keys["WorkingDirectory"] == f"/run/{keys['RuntimeDirectory']}"  # for lgpio's pipe
    assert f"NUMBA_CACHE_DIR=/var/cache/{keys['CacheDirectory']}" in keys["Environment"]
    assert not {"MemoryDenyWriteExecute", "PrivateDevices", "ProcSubset"} & keys.keys()


def test_the_first_config_shows_the_true_defaults():
    text = (ROOT / "systemd" / "door.toml").read_text().replace('"@OUTPUT@"', json.dumps("relay"))
    uncommented = re.sub(r"^# (\w+ = )", r"\1", text, flags=re.MULTILINE)
    assert uncommented != text
    expected = Config(output="relay", pins=PinSettings().with_quarters())
    assert Config.model_validate(tomllib.loads(uncommented)).model_dump() == expected.model_dump()


@needs_systemd
def test_the_accounts_do_not_conflict_with_the_systems_own(tmp_path):
    folder = tmp_path / "usr/lib/sysusers.d"
    folder.mkdir(parents=True)
    (tmp_path / "etc").mkdir()
    (folder / "basic.conf").write_text("g video 44\ng dialout 20\n")
    shutil.copy(ROOT / "systemd/palmgate.sysusers", folder / "palmgate.conf")
    said = subprocess.run(["systemd-sysusers", "--root", tmp_path], capture_output=True, text=True)
    assert "conflict" not in said.stderr.lower()
    groups = re.findall(r"(?m)^(\w+):.*:palmgate$", (tmp_path / "etc/group").read_text())
    assert sorted(groups) == ["dialout", "gpio", "video"]


def test_the_door_gets_what_it_imports_in_the_versions_that_are_tested():
    imported = set()
    for source in (ROOT / "device").rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.split(".")[0])
    imported -= {"device", *FROM_APT, *sys.stdlib_module_names}
    owners = packages_distributions()
    needed = {owners[module][0].lower().replace("_", "-") for module in imported}
    door = pinned(ROOT / "systemd" / "requirements.lock")
    assert needed <= {name for name, _ in door}
    assert {name for name, _ in door - pinned(ROOT / "requirements.lock")} == {"simplejpeg"}
