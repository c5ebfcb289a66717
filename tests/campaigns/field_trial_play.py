"""Two weeks at five real daemons, with real palms, and a record of what was played."""

import random
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import cv2

from device.capture.tone import to_grey, to_light
from device.formats import control
from device.outputs.settings import QUARTERS
from tests.support.rig import RELAY, until
from tools.research.datasets import TONGJI, list_palms

ZONE = ZoneInfo("Europe/Berlin")
DAYS, MEMBERS, VISITS, TRIES = 14, 16, 9, 3
# The findings' constants were set on the first 100 people, and their rules tried on these.
FIRST_PERSON = 100
HEALTHY, OBSERVING, BLURRED, DIMMED, PROWLED = DOORS = (
    "Front <b>&",
    "Lab",
    "Workshop",
    "Cellar",
    "Back gate",
)
BADLY_ENROLLED = {"<script>alert(1)": 11, "Ben": 17}  # pixels by which the hand moved
MIXED_UP = "Mia"
NAMES = (*BADLY_ENROLLED, "=1+1", "Zoë Müller; IT", *(f"Member {n}" for n in range(4, MEMBERS)))
DIMMED_FROM, PROWLED_ON = 8, 11  # days


@dataclass(frozen=True)
class Attempt:
    door: str
    visit: int
    day: date
    who: str
    event: dict  # as the daemon gave it at the time


class Cast:
    def __init__(self, data, draw=0):
        """Each further `draw` has other members, and other luck."""
        palms = list_palms(data, TONGJI)[::2][FIRST_PERSON:]  # one hand of each person
        first, self.seed = draw * (MEMBERS + 1) % len(palms), "+" * draw
        palms = palms[first:] + palms[:first]
        self.members = dict(zip(NAMES, palms, strict=False))
        self.mixed_up, *self.strangers = palms[MEMBERS:]

    def write_enrolment(self, folder):
        """Two hands moved while they were photographed. A visitor's is filed under a member."""
        for name, palm in (self.members | {MIXED_UP: self.mixed_up}).items():
            (folder / name).mkdir(parents=True)
            for path in palm.enrolled[: 1 if name in BADLY_ENROLLED else None]:
                image = cv2.blur(_read(path), (BADLY_ENROLLED.get(name, 1), 1))
                cv2.imwrite(str(folder / name / f"{path.stem}.png"), image)


def play(cast, door, rig):
    """Returns every attempt. The days lie ahead, as a door doubts a time before its gallery's."""
    luck, attempts, visit = random.Random(door + cast.seed), [], 0
    for number in range(DAYS):
        day = date.today() + timedelta(1 + number)
        blur = 2.4 * number / (DAYS - 1) if door == BLURRED else 0
        light = 0.35 if door == DIMMED and number >= DIMMED_FROM else 1
        for turn, (who, palm) in enumerate(_comers(cast, door, number, luck)):
            when = datetime.combine(day, time(7), ZONE) + timedelta(minutes=40 * turn)
            rig.ask(control.SetTime(to=when))
            visit += 1
            for _ in range(TRIES):
                shaken, glare = luck.choices([(0, 1), (6, 1), (0, 30)], [94, 3, 3])[0]
                images = [rig.folder / f"{frame}.png" for frame in range(2)]
                for source, shown in zip(luck.sample(palm.probes, 2), images, strict=True):
                    cv2.imwrite(str(shown), _through(_read(source), blur + shaken, light * glare))
                if not (events := _show(rig, images)):
                    assert light < 1
                    print(f"{door} did not notice {who} on day {number + 1}.", flush=True)
                    break
                attempts += [Attempt(door, visit, day, who, event) for event in events]
                if events[-1]["person"]:
                    break
                # The door counts refusals in real time, in which these days take minutes.
                rig.ask(control.ClearAlarms())
    return attempts


def _show(rig, images):
    """The events of one try.

    In poor light a dark palm may not wake the reader, which is in no log. Two images that are too
    blurred to resemble each other are taken for two hands, and get an event each.
    """
    before = rig.status()["last_event"]
    rig.stage.present(images)
    # A scene of no length shows nothing, and begins only once the hand has gone.
    mark = rig.stage.play([{"seconds": 0, "lit": dict.fromkeys(QUARTERS, images[0])}])
    until(lambda: rig.stage.shown(mark))
    # The relay keeps real time, in which the next hand comes so soon that two pulses would join.
    until(lambda: not any(change.high for change in rig.header.transitions(RELAY)[-1:]))
    return rig.events("presentation", before)


def _comers(cast, door, day, luck):
    comers = luck.sample(list(cast.members.items()), VISITS)
    strangers = 12 if (door, day) == (PROWLED, PROWLED_ON) else int(luck.random() < 0.35)
    comers += [(f"stranger {palm.name}", palm) for palm in luck.sample(cast.strangers, strangers)]
    if door == PROWLED and day in (3, 9):
        comers.append(("stranger", cast.mixed_up))
    luck.shuffle(comers)
    return comers


def _through(image, blur, light):
    lit = to_light(image) * light
    return to_grey(cv2.GaussianBlur(lit, (0, 0), blur) if blur else lit)


def _read(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
