"""A site's life with three doors, step by step. Each step builds on those before it."""

import csv
import json
from pathlib import Path

from tests.support.fleet_reader import follow
from tests.support.pi import QUICK
from tests.support.rig import until
from tools.research.datasets import TONGJI, list_palms

PEOPLE = SUM, SHELL, BOLD, UP = "=1+1", "a; rm -rf x", "<b>", "../x"
DOORS = FRONT, BACK, LAB = "front", "a; rm -rf x", "../x"
NEWCOMER, STRANGER = "Zoë", "nobody"
PALMS_USED = 12  # Tongji's first: both hands of these six
SHEET = (
    "Personnel, 2030\r\n\r\nName;Card;Groups;Valid until\r\n"
    '=1+1;101;Chemists;31.12.2099\r\n"a; rm -rf x";102;;\r\n'
    "<b>;103;;\r\n../x;104;;\r\nZoë;105;;\r\n"
)
# The push waits, with part of its gallery sent, for a line on its input.
STALL = """
import sys
from tools.fleet import link
write, waited = link._Watched.write, []
def stalling(self, data):
    if len(data) > 10_000 and not waited:  # of a whole gallery, or of a part
        write(self, data[:5000])
        data = data[5000:]
        self.flush()
        print("under way", flush=True)
        waited.append(sys.stdin.readline())
    write(self, data)
link._Watched.write = stalling
"""


class Story:
    def __init__(self, street, data):
        self.street, self.folder, self.data = street, street.folder / "desk", data
        self.site = self.folder / "site"
        self.folder.mkdir()
        palms = list_palms(data, TONGJI)[:PALMS_USED]
        names = (*PEOPLE, NEWCOMER, STRANGER)
        self.hands = {name: palms[2 * n : 2 * n + 2] for n, name in enumerate(names)}
        self.pis = {name: street.pi(cropped=True) for name in DOORS}
        street.environment["PALMGATE_PASSPHRASE"] = street.password

    def __call__(self, *arguments, **how):
        return self.street.palmgate(self.site, *arguments, **how)

    def admitting(self, images):
        """The doors whose relay a hand works. Each must have logged just that."""
        before = {name: (len(pi.pulses()), pi.status()) for name, pi in self.pis.items()}
        for pi in self.pis.values():
            pi.show(images)
        opened = []
        for name, (pulses, status) in before.items():
            pi, last = self.pis[name], status["last_event"]
            event = until(lambda pi=pi, last=last: pi.events("presentation", last))[0]
            assert event["decision"] in ("granted", "refused"), event
            if granted := event["decision"] == "granted":
                opened.append(name)
            until(lambda pi=pi, count=pulses + granted: len(pi.pulses()) == count)
        return opened

    def doors_of(self, person, hand=0):
        """With images from two months after their enrolment."""
        return self.admitting(self.hands[person][hand].probes)

    def provision(self):
        self("init")
        for name, pi in self.pis.items():
            self("door", "add", name, pi.address, "output=relay", *QUICK)
            pi.shell("for home in /home/*; do touch $home/x; done")
        assert self("status").count("current") == 3
        return "3 doors installed, paired and current"

    def import_people(self):
        (self.folder / "staff.csv").write_bytes(SHEET.encode("cp1252"))
        self("people", "import", self.folder / "staff.csv", "--yes")
        self("group", "admit", "Chemists", LAB)
        self("group", "drop", "everyone", LAB)
        listed = map(json.loads, self("people", "--json").splitlines())
        assert {one["name"] for one in listed} == {*PEOPLE, NEWCOMER}
        return "5 people, from a cp1252 sheet with semicolons and a title"

    def enrol_at_one_reader(self):
        showings = []
        for left, right in (self.hands[name] for name in sorted(PEOPLE)):
            showings += [[[image] for image in hand.enrolled[:4]] for hand in (left, right)]
            showings.append([right.probes])
        guide = self.street.launch(self.site, "enroll", "--door", FRONT)
        guide.stdin.write("\ny\n" * len(PEOPLE) + "q\n")
        guide.stdin.close()
        said = follow(guide, self.pis[FRONT].show, *showings)
        assert (guide.returncode, said.count("was recognised.")) == (0, len(PEOPLE)), said
        return "4 of 4 enrolled with both hands, and recognised at their try"

    def push_and_pass_at_another(self):
        assert self.doors_of(SUM) == [FRONT]
        self("push")
        assert self.doors_of(SUM, hand=1) == [FRONT, BACK, LAB]
        for person in (SHELL, BOLD, UP):
            assert self.doors_of(person) == [FRONT, BACK]
        assert self.doors_of(STRANGER) == []
        return "4 of 4 pass at just their own doors; a stranger at none"

    def revoke_and_be_refused(self):
        self("backup", self.folder / "before.backup")
        assert "STILL" not in self("revoke", SUM)
        assert self.doors_of(SUM) == self.doors_of(SUM, hand=1) == []
        return "both hands refused at 3 of 3"

    def pull_logs(self):
        self("logs", "pull")
        self("logs", "verify")
        pulled = {json.loads(line)["hash"] for line in self("logs", "--json").splitlines()}
        assert pulled == {json.loads(one)["hash"] for pi in self.pis.values() for one in pi.lines()}
        assert self("logs", "pull").count("0 new events") == 3
        return f"{len(pulled)} of {len(pulled)} events, chains whole, none pulled twice"

    def one_door_down(self):
        self.pis[BACK].sshd.stop()
        assert f"{BACK} STILL ADMITS {BOLD}" in self("revoke", BOLD, status=1)
        assert f"{BACK}: offline" in self("push", status=1)
        assert self.doors_of(BOLD) == [BACK]
        self.pis[BACK].sshd.start()
        assert self("sync") == ""
        assert self.doors_of(BOLD) == []
        return "named by revoke and push, which exit with 1; sync catches it up"

    def connection_cut_during_a_push(self):
        self("enroll", NEWCOMER, "--cropped", *self.hands[NEWCOMER][0].enrolled)
        before = self.pis[BACK].status()["gallery"]
        push = self.street.launch(self.site, "push", BACK, prelude=STALL)
        assert push.stdout.readline() == "under way\n"
        self.pis[BACK].sshd.cut()
        said, _ = push.communicate("\n")
        assert (push.returncode, f"{BACK}: offline" in said) == (1, True), said
        assert self.pis[BACK].status()["gallery"] == before
        assert self.doors_of(UP) == [FRONT, BACK]
        self("push")
        assert self.doors_of(NEWCOMER) == [FRONT, BACK]
        return "the old gallery serves on, and the next push succeeds"

    def backup_from_before_the_revocation(self):
        self.site = self.folder / "restored"
        self("restore", self.folder / "before.backup")
        assert "--overwrite" in self("push", status=1)
        assert self("status", status=1).count("site gone backwards") == 2
        assert (self.doors_of(SUM), self.doors_of(NEWCOMER)) == ([], [FRONT, BACK])
        self("people", "import", self.folder / "staff.csv", "--yes")
        self("enroll", NEWCOMER, "--cropped", *self.hands[NEWCOMER][0].enrolled[1:])
        self("push", "--overwrite")
        assert self.doors_of(SUM) == self.doors_of(BOLD) == []
        self("reinstate", SUM)
        assert self.doors_of(SUM) == [FRONT, BACK, LAB]
        return "neither its push nor the old sheet undoes one, nor drops a newcomer; reinstate does"

    def names_stay_text(self):
        self("sync")
        print(self("status"))
        self("people", "export", self.folder / "people.csv")
        self("logs", "export", self.folder / "logs.csv", "--names")
        for file in ("people.csv", "logs.csv"):
            with (self.folder / file).open(encoding="utf-8-sig", newline="") as opened:
                cells = {cell for row in csv.reader(opened) for cell in row}
            assert all(any(cell.endswith(name) for cell in cells) for name in PEOPLE), file
            assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]
        (usb := self.folder / "usb").mkdir()
        self("stick", "write", usb, *DOORS)
        assert len(list(usb.iterdir())) == 3
        assert not [path for path in self.folder.rglob("*") if path.stem.endswith("x")]
        assert not Path("x").exists()
        for pi in self.pis.values():
            pi.shell("for home in /home/*; do test -f $home/x || exit 1; done")
        return "in 2 spreadsheets, a stick's file names and 3 doors' shells"

    def erase(self):
        before = self.pis[BACK].status()["gallery"]["palms"]
        assert self.doors_of(NEWCOMER) == [FRONT, BACK]
        said = self("erase", NEWCOMER, "--yes")
        assert ("before.backup" in said, "people.csv" in said, "still holds" in said) == (1, 1, 0)
        assert self.pis[BACK].status()["gallery"]["palms"] == before - 1
        assert self.doors_of(NEWCOMER) == []
        self("sync")
        files = [path for path in self.site.rglob("*") if path.is_file()]
        assert not [path for path in files if NEWCOMER.encode() in path.read_bytes()]
        return "refused at 3 of 3, the name in no file of the site, and the copies listed"

    STEPS = (
        provision,
        import_people,
        enrol_at_one_reader,
        push_and_pass_at_another,
        revoke_and_be_refused,
        pull_logs,
        one_door_down,
        connection_cut_during_a_push,
        backup_from_before_the_revocation,
        names_stay_text,
        erase,
    )
