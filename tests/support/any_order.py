"""An operator's actions in a seeded, random order, on a site and two whole doors, against a model.

The model knows what was ordered and what reached each door, and nothing of how the site tracks it.
"""

import copy
import os
import random
import shutil
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from device.daemon.access.policy import Outcome, Recognition, Rights, decide
from tests.support.benched import ADA, BO, CY
from tools.common.names import parse_id, show_id
from tools.fleet import states
from tools.site.db.store import Store
from tools.site.doors import doors
from tools.site.people import people
from tools.site.people.admission import known_to, members_of, rules_of

PALMS = {"Ada": ADA, "Bo": BO, "Cy": CY}
WEIGHTS = {
    "revoke": 6, "reinstate": 5, "enrol": 1, "import_roster": 4, "push": 2, "sync": 1, "status": 1,
    "write_stick": 2, "plug_stick": 3, "read_stick": 3, "carry_stick": 8, "unplug_cable": 2,
    "back_up": 4, "restore": 4, "save_card": 1, "put_card_back": 1,
    "change_and_push": 6, "restart_door": 1, "lose_part": 2,
}  # fmt: skip


@dataclass
class Member:
    """What one copy of the site has been told of a person. Times are numbers of steps."""

    enrolled: bool
    revoked: bool = False
    expired: bool = False
    granted_at: int = 0  # the last action that asked for more rights
    restricted_at: int = -1
    revocations: set = field(default_factory=set)


@dataclass
class Card:
    """What has reached a door."""

    restricted_at: dict = field(default_factory=dict)  # by the gallery in force
    revocations: set = field(default_factory=set)


@dataclass
class Stick:
    folder: Path
    members: dict
    overwrite: bool
    restores: int  # before it was written
    plugged_at: int | None = None


class Walk:
    def __init__(self, fleet, seed):
        self.fleet, self.site, self.luck = fleet, fleet.palmgate, random.Random(seed)
        self.doors = {"front": fleet.door("front"), "shed": fleet.door("shed", networked=False)}
        self.site("people", "add", "Cy")
        self.ids = {one["name"]: parse_id(one["id"]) for one in self.site("people", "--json").lines}
        self.members = {name: Member(enrolled=name != "Cy") for name in PALMS}
        self.cards = {name: Card() for name in self.doors}
        self.now, self.restores, self.story = 0, 0, []
        self.sticks, self.backups, self.images = [], [], []
        self.ever_revoked, self.undone = set(), set()
        # When a door last changed in a way that no site could know of before hearing from it.
        self.unseen = {}

    def run(self, steps):
        for _ in range(steps):
            self.do(self.luck.choices(list(WEIGHTS), WEIGHTS.values())[0])

    def do(self, action, *choices):
        self.now += 1
        self.story.append([action])
        try:
            getattr(self, action)(*choices)
            self._check()
        except AssertionError as error:
            error.add_note("\n".join(" ".join(map(str, step)) for step in self.story))
            raise

    def revoke(self, name=None):
        self._revoked(name := name or self._pick(list(PALMS)))
        for said in self._over_network("revoke", name, "--json").lines:
            assert said["admits"] or name not in self._admitted(said["door"]), said

    def reinstate(self):
        if revoked := [name for name, member in self.members.items() if member.revoked]:
            member = self.members[name := self._pick(revoked)]
            member.revoked, member.granted_at = False, self.now
            self.undone |= {one for one in self.ever_revoked if one[0] == name}
            self._over_network("reinstate", name)

    def enrol(self):
        if not ((cy := self.members["Cy"]).enrolled or cy.revoked):
            self.fleet.enrol("Cy", CY)
            cy.enrolled, cy.granted_at = True, self.now

    def import_roster(self):
        """A row that says "active" reinstates nobody."""
        member = self.members[name := self._pick(list(PALMS))]
        status, year = self._pick([("active", 2020), ("active", 2099), ("terminated", 2099)])
        file = self.fleet.folder / "roster.csv"
        row = f"{show_id(self.ids[name])},{name},{status},{year}-01-13"
        file.write_text(f"id,name,status,last_day\n{row}\n")
        leaves = status == "terminated" and not member.revoked
        if leaves:
            self._revoked(name)
        if member.expired and year > 2020:
            member.granted_at = self.now
        elif year == 2020:
            member.restricted_at = self.now
        member.expired = year == 2020
        said = self._over_network("people", "import", file, "--yes", contact=leaves).err.lower()
        for door in self.doors if leaves else ():
            warned = f"{door} still admits" in said or f"{door} may still admit" in said
            assert warned or name not in self._admitted(door), said

    def push(self):
        overwrite = self._pick([False, False, True])
        self._over_network("push", *["--overwrite"] * overwrite, overwrite=overwrite)

    def change_and_push(self):
        """So that the front door gets many parts."""
        self.site("people", "set", self._pick(list(PALMS)), "--card", self.now, status=None)
        self._over_network("push")

    def restart_door(self):
        before = self._state("front")
        self.doors["front"].restart()
        assert self._state("front") == before

    def lose_part(self):
        if (path := self.doors["front"].folder / "gallery.parts").exists():
            os.truncate(path, self._pick([0, path.stat().st_size // 2]))
            self.doors["front"].restart()
            assert not self._admitted("front")

    def sync(self):
        said = self._over_network("sync").err
        for door in self.doors:
            assert f"{door}: it may still admit" in said or not self._wrongly_admitted(door), said

    def status(self):
        listed = self.site("status", "--json", status=None).lines
        if self.doors["front"].online:
            self.unseen.pop("front", None)
        for said in listed:
            wrong = {show_id(self.ids[name]) for name in self._wrongly_admitted(said["door"])}
            assert wrong <= set(said["may_admit"]), said

    def write_stick(self, overwrite=None):
        (folder := self.fleet.folder / f"stick-{self.now}").mkdir()
        overwrite = self._pick([False, True]) if overwrite is None else overwrite
        self.site("stick", "write", folder, *["--overwrite"] * overwrite, status=None)
        self.sticks.append(Stick(folder, copy.deepcopy(self.members), overwrite, self.restores))

    def plug_stick(self, stick=None):
        if stick := stick or self._recent(self.sticks):
            before = self._state("shed")
            self.doors["shed"].plug(stick.folder)
            stick.plugged_at = self.now
            self._delivered("shed", before, stick.members, stick.overwrite)
            if stick.restores != self.restores and self._admitted("shed") - before[0]:
                self.unseen["shed"] = self.now  # it brought what the site has forgotten

    def read_stick(self, stick=None):
        if stick := stick or self._recent([one for one in self.sticks if one.plugged_at]):
            self._over_network("stick", "read", stick.folder, contact=False)
            if stick.plugged_at >= self.unseen.get("shed", 0):
                self.unseen.pop("shed", None)

    def carry_stick(self):
        self.write_stick()
        self.plug_stick(self.sticks[-1])
        self._check()
        self.read_stick(self.sticks[-1])

    def unplug_cable(self):
        self.doors["front"].online ^= True

    def back_up(self, way=None):
        if (way or self._pick(["backup", "copy"])) == "backup":
            restore = self.fleet.back_up()
        else:
            folder = shutil.copytree(self.site.site, self.fleet.folder / f"copy-{self.now}")

            def restore():
                shutil.rmtree(self.site.site)
                shutil.copytree(folder, self.site.site)

        self.backups.append((restore, copy.deepcopy(self.members)))

    def restore(self):
        if backup := self._recent(self.backups):
            backup[0]()
            self.members, self.unseen = copy.deepcopy(backup[1]), {}
            self.restores += 1

    def save_card(self):
        door = self._pick(list(self.doors))
        self.images.append((door, self.doors[door].save_card(), copy.deepcopy(self.cards[door])))

    def put_card_back(self):
        if image := self._recent(self.images):
            door, put_back, card = image
            put_back()
            self.cards[door], self.unseen[door] = copy.deepcopy(card), self.now

    def _pick(self, options):
        self.story[-1].append(chosen := self.luck.choice(options))
        return chosen

    def _recent(self, things):
        return things[self._pick(range(len(things))[-3:])] if things else None

    def _revoked(self, name):
        member = self.members[name]
        member.revoked, member.restricted_at = True, self.now
        member.revocations.add((name, self.now))
        self.ever_revoked.add((name, self.now))

    def _over_network(self, *command, contact=True, overwrite=False):
        """Run a command that may reach the front door. With `contact` it must, if it can."""
        before, front = self._state("front"), self.doors["front"]
        front.clocks.sleep(1)
        result = self.site(*command, status=None)
        assert result.status in (0, 1), result
        self._learn()
        contact &= front.online
        if command[0] == "push" and result.status == 0:
            self._check_as_whole("front")
        self._delivered("front", before, self.members, overwrite, revocations=contact)
        if contact:
            self.unseen.pop("front", None)
        return result

    def _check_as_whole(self, name):
        """However it came by them, the door has the members and palms of a whole gallery."""
        held = self.doors[name].door.gallery_manager.current.contents
        with Store(self.site.site) as store:
            door = doors.find(store, name).id
            members = known_to(store, members_of(store, door), rules_of(store, door))
            palms = store.db.execute("SELECT id, person FROM palms").fetchall()
        assert held.members == members
        assert {(one.id, one.person) for one in held.palms} == {p for p in palms if p[1] in members}

    def _delivered(self, door, before, members, overwrite, *, revocations=True):
        card, (admitted, gallery) = self.cards[door], self._state(door)
        for name in admitted - before[0]:
            member = members[name]
            assert member.enrolled, f"{door} admits {name}, who is not enrolled"
            asked_for = overwrite or member.granted_at > card.restricted_at.get(name, -1)
            assert asked_for, f"{door} admits {name} again, and nobody asked for that"
        if gallery != before[1]:
            card.restricted_at = {name: one.restricted_at for name, one in members.items()}
            assert not any(members[name].expired for name in admitted)
        if revocations:
            card.revocations.update(*(member.revocations for member in members.values()))

    def _learn(self):
        """The site may learn of a revocation from a door, and must lose none."""
        with Store(self.site.site) as store:
            revoked = {person.name for person in people.everyone(store) if person.revoked}
        for name, member in self.members.items():
            assert name in revoked or not member.revoked, f"the site has reinstated {name}"
            assert name not in revoked or name in dict(self.ever_revoked)
            member.revoked = name in revoked

    def _check(self):
        self._learn()
        with Store(self.site.site) as store:
            for door in doors.every_door(store):
                wrong = {self.ids[name] for name in self._wrongly_admitted(door.name)}
                assert wrong <= states.may_admit(store, door), f"the site vouches for {door.name}"
        for door, card in self.cards.items():
            barred = {name for name, _ in card.revocations - self.undone}
            assert not barred & self._admitted(door), f"{door} has lost a revocation"

    def _wrongly_admitted(self, door):
        self._learn()
        revoked = {name for name, member in self.members.items() if member.revoked}
        return set() if door in self.unseen else revoked & self._admitted(door)

    def _state(self, door):
        return self._admitted(door), self.doors[door].status()["latest_digest"]

    def _admitted(self, door):
        """By the door's own policy, for each palm that its gallery holds."""
        running = self.doors[door].door
        if not (installed := running.gallery_manager.current):
            return set()
        contents, barred = installed.contents, running.blocklist.ledger.barred
        held, now = {palm.person for palm in contents.palms}, datetime.now(contents.time_zone)

        def passes(person):
            rights = Rights(contents.members.get(person), revoked=person in barred)
            verdict = decide(Recognition(person), rights, now, running.state)
            return verdict.outcome is Outcome.GRANTED

        return {name for name, person in self.ids.items() if person in held and passes(person)}
