"""The events of a made-up site, for what needs more doors, people or days than can be played.

Its palms vary as Tongji's do, and more: people change over the weeks, and whole days differ.
"""

import math
import random
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

from device.formats.members import show_id
from tests.support.logbook import DAY, MONDAY
from tools.logs.source import Source

THRESHOLD = 8.699
FEATURES = "A" * 86 + "=="


@dataclass
class Scene:
    """How things are for one visit. A test's `spoil` changes it."""

    door: int
    day: int
    person: int | None
    sharpness: float = 1
    brightness: float = 1
    score: float = 1
    width: float = 1
    retry: str | None = None  # the reason of a first try that fails
    tries: int = 3
    also: dict = field(default_factory=dict)  # keys of its events


def visits(doors, people, days, each_day, spoil=None, seed=0, strangers=0.03):
    """Yields each presentation as its door's number and its fields."""
    luck = random.Random(seed)

    def vary(spread):
        return math.exp(luck.gauss(0, spread))

    palms = [[0.72 * vary(0.06), 135 * vary(0.2), 27 * vary(0.15)] for _ in range(people)]
    phases = [luck.uniform(0, 7) for _ in range(people)]
    cameras = [(vary(0.03), vary(0.2)) for _ in range(doors)]
    for day in range(days):
        for door, camera in enumerate(cameras):
            weather = vary(0.015), vary(0.04), vary(0.03)
            for visit in range(each_day):
                person = None if luck.random() < strangers else int(people * luck.random() ** 1.5)
                scene = Scene(door, day, person)
                if luck.random() < 0.06:
                    scene.retry = luck.choice(("blurred", "too_far", "tilted", "glare", "no_hand"))
                if spoil:
                    spoil(scene)
                time = MONDAY + day * DAY + 7 * 3600 + visit * 50_000 / each_day
                palm, season = palms[scene.person or 0], math.sin(day / 20 + phases[person or 0])
                usual = palm[0] * camera[0] * weather[0] * (1 + 0.04 * season)
                light = palm[1] * camera[1] * weather[1] * (1 + 0.15 * season) * scene.width**0.9
                for attempt in range(scene.tries):
                    fields = {"kind": "presentation", "time": round(time + 3 * attempt, 3)}
                    fields |= {"time_trusted": True} | _retry(scene.retry)
                    if attempt or not scene.retry:
                        near = vary(0.05)
                        quality = {
                            "sharpness": round(usual * scene.sharpness * vary(0.02), 3),
                            "brightness": round(light * scene.brightness * near * vary(0.06)),
                            "skin": 1.0,
                            "width": round(200 * scene.width * near, 3),
                        }
                        slip = 0.25 if luck.random() < 0.01 else 1
                        score = palm[2] * weather[2] * scene.score * slip * vary(0.09)
                        fields |= _decided(scene.person, score, luck, people) | {"quality": quality}
                    yield door, fields | scene.also
                    if fields["person"]:
                        break


def source(made, zone="UTC"):
    """As if read from a site, without the cost of writing lines."""
    found = Source(ZoneInfo(zone))

    def events():
        for seq, (door, fields) in enumerate(made, 1):
            found.doors[f"reader{door}"] = f"door {door}"
            yield {"seq": seq, "door": f"reader{door}"} | fields

    found.events = events()
    return found


def _retry(reason):
    return {
        "decision": "retry",
        "reason": reason,
        "person": None,
        "observe_only": False,
        "candidates": [],
        "threshold": None,
        "frames": [],
        "unusable": [reason] * 5,
        "quality": None,
        "ms": {"extract": 151.2, "match": 0.0, "total": 480.3},
        "gallery": 1,
        "model": "0123456789ab",
        "recipe": 2,
    }


def _decided(person, score, luck, people):
    others = [luck.randrange(people), luck.randrange(people)]
    best = (others[0], -1.4) if person is None else (person, score)
    candidates = [
        {"person": show_id(who), "palm": who, "score": round(its, 3)}
        for who, its in (best, (others[1], -1.5))
    ]
    passed, frame = best[1] >= THRESHOLD, candidates[0] | {"evidence": 0.4321}
    return {
        "decision": "granted" if passed else "refused",
        "reason": None if passed else "no_match",
        "person": show_id(person) if passed else None,
        "candidates": candidates,
        "threshold": THRESHOLD,
        "frames": [frame | {"features": FEATURES}] * 2 + [frame] * (0 if passed else 3),
        "unusable": [],
        "ms": {"extract": 61.2, "match": 20.4, "total": round(luck.uniform(250, 400), 1)},
    }
