"""A temporary site with made-up people and two simulated doors, to which hands can be shown."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from enum import StrEnum, auto
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from device.capture.presence import PalmFinder
from device.capture.relief.standin import with_relief
from device.capture.tone import to_grey, to_light
from device.formats import control
from tools.common.errors import ConflictError, DoorError, NotFoundError
from tools.common.progress import Feedback
from tools.demo.hands import Hand
from tools.demo.reader import Reader
from tools.demo.story import ENROLLED_IMAGES, STRANGERS, save
from tools.fleet.push import push
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.palms.enrolment import Request, enrol
from tools.site.palms.photos import read_photos
from tools.site.palms.search import Search
from tools.site.people import groups, people
from tools.site.people.hours import parse_hours
from tools.site.people.validity import site_now

GROUPS = {"Engineers": "always", "Cleaners": "Mon-Fri 18:00-22:00; Sat 08:00-12:00"}
MEMBERS = {
    "Ada Example": (Hand(1), "Engineers"),
    "Björn Sample": (Hand(2, left=True), "Engineers"),
    "Chidi Placeholder": (Hand(3), "Engineers"),
    "Dolores Demo": (Hand(4), "Cleaners"),
}
DOORS = {"Front door": ["everyone"], "Workshop": ["Engineers", "Cleaners"]}
PRINT_SECONDS = 3.0


class Caller(StrEnum):
    MEMBER = auto()
    STRANGER = auto()
    PRINT = auto()
    BURGLAR = auto()


@dataclass
class Building:
    site: Path
    readers: dict[int, Reader]  # by the door's id
    members: Iterator[Path]  # new images of those whom every door admits at any hour
    strangers: Iterator[Path]
    printed: dict[str, Path]  # a member's palm on a flat sheet, under each quarter of the ring

    def send(self, caller: Caller, door: int) -> None:
        """Have someone come to a door. What the door makes of it is in its log."""
        if not (reader := self.readers.get(door)):
            raise NotFoundError("that door is not one of the demo's")
        if caller is Caller.BURGLAR:
            reader.force()
        elif caller is Caller.PRINT:
            reader.stage.play([{"seconds": PRINT_SECONDS, "lit": self.printed}])
        else:
            reader.stage.present(
                [next(self.members if caller is Caller.MEMBER else self.strangers)]
            )


@contextmanager
def open_building(feedback: Feedback) -> Iterator[Building]:
    """When the block ends, the doors are stopped and everything is deleted."""
    if sys.platform != "linux":
        raise ConflictError("a door runs only on Linux, even a simulated one: use WSL, or a VM")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="palmgate-demo-")))
        with Store(folder / "site", create=True, actor="demo") as store:
            # The enrolment comes first, so that the doors find the pipeline compiled.
            search = Search(store, feedback)
            _enrol_members(search, folder / "hands", feedback)
            readers = [
                stack.enter_context(closing(Reader(folder / f"door{number}")))
                for number in range(len(DOORS))
            ]
            shown = [hand for hand, group in MEMBERS.values() if GROUPS[group] == "always"]
            building = Building(
                store.folder,
                {},
                cycle([_draw(hand, ENROLLED_IMAGES, folder / "hands") for hand in shown]),
                cycle([_draw(hand, 0, folder / "hands") for hand in STRANGERS[:2]]),
                _print(search, shown[0], folder / "hands"),
            )
            for name, reader in feedback.track(
                [*zip(DOORS, readers, strict=True)], "Starting doors"
            ):
                building.readers[_commission(store, name, reader)] = reader
        yield building


def _enrol_members(search: Search, folder: Path, feedback: Feedback) -> None:
    store = search.store
    for name, hours in GROUPS.items():
        groups.add(store, name, parse_hours(hours))
    for name, (hand, group) in feedback.track([*MEMBERS.items()], "Enrolling drawn hands"):
        paths = [_draw(hand, shot, folder) for shot in range(ENROLLED_IMAGES)]
        photos = read_photos(paths, search.extractor, cropped=False)
        person = enrol(search, Request(name, consent=site_now(store).date()), photos).person
        people.set_staff_number(store, person.id, f"D-{hand.seed:03}")
        groups.set_person_groups(store, person.id, [group])


def _commission(store: Store, name: str, reader: Reader) -> int:
    """Pair a door and give it its gallery. Returns its id."""
    door = doors.pair(store, name, reader.await_key())
    reader.ask(control.Pair(site_key=identity.site_key(store, door)))
    door = doors.set_socket(store, door, reader.site_socket)
    groups.set_door_groups(store, door.id, DOORS[name])
    for outcome in push(store, [door]):
        if not outcome.ok:
            raise DoorError(f"{name}: {'; '.join(one.text for one in outcome.remarks)}")
    return door.id


def _draw(hand: Hand, shot: int, folder: Path) -> Path:
    return save(hand.show(shot), folder / f"{hand.seed}-{shot}.png")


def _print(search: Search, hand: Hand, folder: Path) -> dict[str, Path]:
    photograph = hand.show(ENROLLED_IMAGES)
    corners = PalmFinder(search.extractor.locator, cropped=False).corners(photograph)
    quarters = with_relief(to_light(photograph), corners, flat=True)
    return {
        name: save(to_grey(lit), folder / f"print-{name}.png") for name, lit in quarters.items()
    }
