"""What release 0.2.0 stored opens whole. `make.py` says what the fixtures hold.

The tests use only the commands, so they hold through any migration. Zoë is a member, Bo is revoked
but still in the door's gallery, Cy is erased, and Dee has no palm. The door is locked down.
"""

import json
import tarfile
import tempfile
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.released.make import FOLDER, PASSPHRASE
from tests.support.rig import Rig
from tools.cli.main import main

PRINTED = json.loads((FOLDER / "printed.json").read_text())
IDS = {person["name"]: person["id"] for person in PRINTED["site"]["people"]}


@pytest.fixture
def stored():
    with tempfile.TemporaryDirectory() as short, tarfile.open(FOLDER / "stored.tar.xz") as archive:
        archive.extractall(short)
        yield Path(short)


@pytest.fixture
def palmgate(stored, capsys, monkeypatch):
    monkeypatch.setenv("PALMGATE_SITE", str(stored / "site"))

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert status in (None, stop.value.code), out + err
        return list(map(json.loads, out.splitlines())) if "--json" in arguments else out + err

    return run


def as_far_as(then, now):
    """`now` without the keys that later releases have added."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_far_as(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_far_as, then, now))
    return now


def check_site(palmgate, stored):
    for listing, then in PRINTED["site"].items():
        now = palmgate(*listing.split(), "--json")
        if listing == "audit":  # a backup, a restore or a migration adds to it
            now = now[: len(then)]
        assert as_far_as(then, now) == then, listing
    assert "Europe/Berlin" in palmgate("door", "time-zone")
    assert "36500" in palmgate("settings").replace(",", "")
    palmgate("logs", "verify")

    hands = [stored / "hands" / f"{name}.jpg" for name in ("Zoë", "Bo", "Cy", "stranger")]
    answers = palmgate("identify", "--json", *hands, status=1)
    assert [answer["decision"] for answer in answers] == ["match", *["no_match"] * 3]
    assert answers[0]["person"] == "Zoë"
    assert "Bo" in palmgate("enroll", "Another", hands[1], status=1)  # his palm is still held

    palmgate("people", "data", "Zoë", stored / "data.zip")
    with ZipFile(stored / "data.zip") as data:
        assert sum(name.endswith(".png") for name in data.namelist()) == 2

    (stored / "old.csv").write_text("name\nCy\n")  # the site remembers that he was erased
    assert "erased" in palmgate("people", "import", stored / "old.csv", "--yes", status=None)
    assert {person["name"] for person in palmgate("people", "--json")} == set(IDS)


def test_the_site_opens_whole(palmgate, stored):
    check_site(palmgate, stored)


def test_the_backup_restores_whole(palmgate, stored, monkeypatch):
    monkeypatch.setenv("PALMGATE_PASSPHRASE", PASSPHRASE)
    monkeypatch.setenv("PALMGATE_SITE", str(stored / "restored"))
    palmgate("restore", FOLDER / "site.backup", stored / "restored")
    check_site(palmgate, stored)


def test_the_door_starts_on_its_state_and_still_obeys_its_site(palmgate, stored):
    def shown(name):
        event = door.present([stored / "hands" / f"{name}.jpg"])
        return event["decision"], event["reason"], event["person"]

    then, log = PRINTED["door"]["status"], [line.encode() for line in PRINTED["door"]["log"]]
    with Rig(stored) as door:
        door.start()
        status = json.loads(door.command("status", "--json", status=None))
        for key in ("key", "site_key", "latest_digest", "revoked", "lockdown"):
            assert as_far_as(then[key], status[key]) == then[key], key
        assert not status["serving"]  # its gallery is of the old recipe: the upgrade brings another
        assert "recipe 2" in json.dumps(status)

        (stick := stored / "stick").mkdir()
        palmgate("stick", "write", stick)
        door.command("stick", stick, status=None)
        assert door.status()["gallery"]["number"] == then["gallery"]["number"] + 1
        assert shown("Zoë") == ("refused", "lockdown", IDS["Zoë"])
        assert not door.pulses()

        door.command("lockdown", "off", status=None)
        assert shown("Bo")[0] == shown("Cy")[0] == "refused"
        assert not door.pulses()
        assert shown("Zoë")[::2] == ("granted", IDS["Zoë"])

        lines = door.lines()
        assert lines[: len(log)] == log
        assert json.loads(lines[len(log)])["previous"] == json.loads(log[-1])["hash"]

        door.command("stick", stick)
        palmgate("stick", "read", stick, status=None)
        assert len(palmgate("logs", "--json")) >= len(lines)
        palmgate("logs", "verify")
