"""A revocation and a lockdown reach a real door over ssh from a site whose disk is really full."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from device.formats import control
from device.formats.keys import show_key
from tests.support.rig import ROOT, Rig
from tests.support.sshd import Sshd, require
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.people import people

UNSHARE = ["unshare", "--map-root-user", "--mount"]
# The site's folder, the temporary folder and the home folder are all on the full disk.
ON_FULL_DISK = """
site=$1 disk=$2 room=$3; shift 3
mount -t tmpfs -o size=2m disk "$disk" && cp -a "$site" "$disk/site" && cd "$disk" || exit 99
head -c "$room" /dev/zero >room; cat /dev/zero >filler 2>/dev/null; rm room
TMPDIR=$disk HOME=$disk PALMGATE_SITE=$disk/site exec "$@"
"""


@pytest.fixture(scope="module")
def door():
    allowed = shutil.which("unshare") and not subprocess.run([*UNSHARE, "true"]).returncode
    require(allowed, "needs `unshare --map-root-user --mount`")
    with (
        tempfile.TemporaryDirectory() as short,
        Sshd(Path(short) / "ssh") as sshd,
        Rig(Path(short) / "door") as rig,
    ):
        rig.key, rig.address, rig.sshd = rig.start()["key"], sshd.serve("front", rig), sshd
        yield rig


@pytest.fixture
def site(door, tmp_path):
    with Store(tmp_path / "site", create=True) as store:
        doors.set_address(store, doors.pair(store, "front", door.key), door.address)
        people.add(store, "Bo")
        key = show_key(identity.signing_key(store).public_key())
    door.ask(control.Pair(site_key=key, replace=True))
    door.ask(control.Lockdown(on=False))
    return tmp_path / "site"


def on_full_disk(door, site, *arguments, room=0):
    (disk := site.with_name("disk")).mkdir(exist_ok=True)
    command = [sys.executable, "-m", "tools.cli", *arguments]
    return subprocess.run(
        [*UNSHARE, "sh", "-c", ON_FULL_DISK, "sh", site, disk, str(room), *command],
        env=os.environ | door.sshd.environment | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("room", [0, 36_000], ids=["no room", "room to open but not to write"])
def test_a_revocation_reaches_the_door(door, site, room):
    before = door.status()["revoked"]
    done = on_full_disk(door, site, "revoke", "Bo", room=room)
    assert (done.returncode, door.status()["revoked"]) == (2, before + 1), done.stderr
    assert done.stdout == "In force at: front\n"
    assert "could NOT RECORD the revocation: the disk is full" in done.stderr


def test_what_a_killed_command_left_in_the_log_is_read(door, site):
    before, killed = door.status()["revoked"], site.with_name("killed")
    with closing(sqlite3.connect(site / "site.db")) as db:
        db.executescript("UPDATE people SET name = 'Cy'")
        shutil.copytree(site, killed, ignore=shutil.ignore_patterns("*-shm"))
    done = on_full_disk(door, killed, "revoke", "Cy")
    assert door.status()["revoked"] == before + 1, done.stderr


def test_a_lockdown_reaches_the_door(door, site):
    done = on_full_disk(door, site, "door", "lockdown", "--all")
    assert (done.returncode, door.status()["lockdown"]) == (1, True), done.stderr
    assert "could not record it: the disk is full" in done.stderr


def test_sync_delivers_what_the_door_missed(door, site):
    with Store(site) as store:
        store.db.execute("INSERT INTO missed_lockdowns VALUES (1, '2030-01-01T00:00:00+00:00')")
    done = on_full_disk(door, site, "sync")
    assert (done.returncode, door.status()["lockdown"]) == (1, True), done.stderr
    assert "the disk is full" in done.stderr
