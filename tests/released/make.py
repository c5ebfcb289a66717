"""Makes the fixtures in `0.2.0/` with the code of that release: `python -m tests.released.make`.

They stand for what users have stored, so they are never made again for a test to pass. A later
release adds a folder of its own. All hands are drawn, and the keys protect nothing.

    stored.tar.xz   site/, the door's state/, and hands/, which were not enrolled
    site.backup     a backup of that site
    printed.json    what that release's commands printed about the site and the door
"""

import json
import subprocess
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from device.formats import control
from tests.support.released import released
from tests.support.rig import PYTHON, Rig
from tools.demo.hands import Hand

FOLDER = Path(__file__).with_name("0.2.0")
PASSPHRASE = "a passphrase for tests"
HANDS = {"Zoë": Hand(1), "Bo": Hand(2, left=True), "Cy": Hand(3), "stranger": Hand(11)}
LISTINGS = ("people", "group list", "group show Staff", "door list", "logs", "audit")
# What `palmgate revoke` sends to a door over ssh. The site is to hold no address.
REVOCATIONS = """
import pathlib, sys
from tools.fleet.revocations import ledger
from tools.site.store import Store
sys.stdout.buffer.write(ledger(Store(pathlib.Path("site"))).pack())
"""


def draw(path, hand, shot):
    """On a plain background, which keeps the files small."""
    pixels = hand.show(shot)
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(np.where(pixels < 40, 20, pixels)).save(path, quality=80)
    return path


def make(work, rig):
    environment = rig.environment | {
        "PALMGATE_SITE": "site",
        "PALMGATE_PASSPHRASE": PASSPHRASE,
        "LOGNAME": "installer",
    }

    def python(*arguments, status=0):
        done = subprocess.run([*PYTHON, *arguments], env=environment, cwd=work, capture_output=True)
        assert status in (None, done.returncode), done
        return done.stdout

    def palmgate(*arguments, status=0):
        return python("-m", "tools.cli", *arguments, status=status).decode()

    def carry_stick():
        (work / "stick").mkdir(exist_ok=True)
        palmgate("stick", "write", "stick")
        rig.command("stick", work / "stick")
        palmgate("stick", "read", "stick")

    shown = {name: draw(work / "hands" / f"{name}.jpg", hand, 9) for name, hand in HANDS.items()}
    palmgate("init", "site")
    palmgate("door", "time-zone", "Europe/Berlin")
    palmgate("settings", "--keep-audit", "36500")
    for name, shots in (("Zoë", 2), ("Bo", 1), ("Cy", 1)):
        images = [draw(work / name / f"{n}.jpg", HANDS[name], n) for n in range(shots)]
        palmgate("enroll", name, *images)
    rig.command("pair", palmgate("door", "pair", "front", rig.start()["key"]).split()[2])
    palmgate("group", "add", "Staff", "--hours", "Mon-Fri 7-20")
    palmgate("group", "admit", "Staff", "front")
    palmgate("people", "set", "Zoë", "--card=1234", "--staff-number=E7", "--consent=2025-01-02")
    palmgate("people", "set", "Bo", "--card=77")
    terms = "--from=2025-01-06", "--until=2099-06-30", "--hours=Mon-Fri 8-18; Sat 22:00-06:00"
    palmgate("people", "add", "Dee", "--card=5", "--groups=Staff", *terms)
    carry_stick()
    decisions = [rig.present([image])["decision"] for image in shown.values()]
    assert decisions == ["granted"] * 3 + ["refused"], decisions

    palmgate("erase", "Cy", "--yes", status=None)  # the door is not reached
    carry_stick()
    palmgate("revoke", "Bo", status=None)  # he stays in the door's gallery
    rig.ask(control.Revocations(), python("-c", REVOCATIONS))
    assert rig.present([shown["Bo"]])["reason"] == "revoked"
    (work / "front.jsonl").write_text(rig.command("log"))
    palmgate("logs", "import", "front.jsonl")
    rig.command("lockdown", "on", status=None)
    assert rig.status()["lockdown"]

    printed = {
        "site": {
            listing: [
                json.loads(line) for line in palmgate(*listing.split(), "--json").splitlines()
            ]
            for listing in LISTINGS
        },
        "door": {"status": rig.status(), "log": [line.decode() for line in rig.lines()]},
    }
    rig.stop()
    palmgate("backup", "site.backup")
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / "site.backup").write_bytes((work / "site.backup").read_bytes())
    (FOLDER / "printed.json").write_text(json.dumps(printed, indent=1) + "\n")
    with tarfile.open(FOLDER / "stored.tar.xz", "w:xz") as archive:
        for name in ("site", "state", "hands"):
            archive.add(work / name, name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as at, Rig(Path(at), code=released()) as door:
        make(Path(at), door)
