"""A site of real palms, held in memory, that can give a door gallery after gallery at once."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.formats import control
from device.formats.envelope import Edition
from device.formats.gallery import Contents
from device.formats.keys import parse_door_key, show_key
from device.formats.members import Terms, show_id
from device.models.load import default_model
from device.pipeline.match.gallery import Palm
from tests.support.galleries import part_of, sealed
from tests.support.rig import until
from tools.research.accuracy.open_set import read
from tools.research.datasets import TONGJI, list_palms

ENROLLED = 40
MEMBER, LEAVER, VISITOR = range(3)  # the visitor has a last day


class Town:
    def __init__(self, data):
        hands = list_palms(data, TONGJI)[::2]  # one of each person
        self.members, self.strangers = hands[:ENROLLED], hands[ENROLLED:]
        self.member, self.leaver, self.visitor = hands[:3]
        palms = [
            Palm(index, index, tuple(read(hand, image).template for image in hand.enrolled))
            for index, hand in enumerate(self.members)
        ]
        self._contents = {
            True: _contents(palms),
            False: _contents(palms[:LEAVER] + palms[LEAVER + 1 :]),
        }
        self._key, self._door, self.number = Ed25519PrivateKey.generate(), None, 0

    def commission(self, rig):
        self._door = parse_door_key(rig.start()["key"])
        rig.ask(control.Pair(site_key=show_key(self._key.public_key())))
        self.install(rig)

    def gallery(self, *, leaver=True):
        self.number += 1
        return sealed(self._contents[leaver], self.number, self._key, self._door)

    def part(self, base, changed=(), dropped=(), *, leaver=True):
        """What changes these members, at a door whose status is `base`."""
        self.number += 1
        edition = Edition(base["latest_gallery"], base["latest_digest"])
        part = part_of(self._contents[leaver], edition, changed, dropped)
        return sealed(part, self.number, self._key, self._door)

    def install(self, rig, *, leaver=True):
        return rig.ask(control.Install(), self.gallery(leaver=leaver))

    def check_door(self, rig):
        """It refuses a stranger and opens for a member, and has never opened unlogged."""
        assert rig.present(self.strangers[0].probes)["decision"] == "refused"
        assert rig.present(self.member.probes)["person"] == show_id(MEMBER)
        granted = [one for one in rig.events("presentation") if one["decision"] == "granted"]
        until(lambda: len(rig.pulses()) == len(granted))


def _contents(palms):
    members = {palm.person: Terms() for palm in palms} | {VISITOR: Terms(last_day=date(2199, 1, 1))}
    return Contents(datetime.now(UTC), ZoneInfo("UTC"), members, palms, default_model())
