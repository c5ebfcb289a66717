"""What is shown to the door. Each trial yields scenes, and what should come of them."""

from dataclasses import dataclass, field

import numpy as np

HELD_SECONDS = 1.5  # a hand or a print stays this long, whatever the reader says
DARKEST = 32


@dataclass
class Trial:
    scenes: list
    hands: list = field(default_factory=list)  # in order: each member's id, or None
    arrival: float = 0.0  # of the first hand
    stays: list = field(default_factory=list)  # in a queue, when each hand came and left
    about: str = ""
    folder: str = ""  # of its images


def member(cast, studio):
    """A member's hand comes at any moment of the frame clock, before an empty room or a shirt."""
    person, photo = studio.pick(cast.members)
    grey, room = int(studio.random.uniform(90, 180)), studio.room_light()
    shirt = studio.shirt(studio.pick((60, 90))) if studio.random.random() < 0.5 else None
    before = studio.empty_room() if shirt is None else studio.flat(shirt, room)
    arrival = studio.random.uniform(0.6, 0.65)
    scenes = [
        before | {"seconds": arrival},
        _held(studio, studio.shape(photo, "hand", grey, room, shirt), HELD_SECONDS),
    ]
    return Trial(
        scenes, [person], arrival, about=f"{photo.parent.name}, grey {grey}, room {room:.1f}"
    )


def copy(cast, studio, kind):
    """A member's palm on paper or on a screen. Every tenth is moved about for 10 s."""
    _, photo = studio.pick(cast.members)
    grey, room = int(studio.random.uniform(90, 180)), studio.room_light()
    if studio.number % 10:
        return Trial([_held(studio, studio.shape(photo, kind, grey, room), HELD_SECONDS)])
    poses = [studio.shape(photo, kind, grey, room) for _ in range(3)]
    return Trial([_held(studio, poses[turn % 3], 1.0) for turn in range(10)])


def swap(cast, studio):
    """A member's print and a stranger's real hand take turns, down to a frame each."""
    room = studio.room_light()
    pair = [
        studio.shape(studio.pick(cast.members)[1], "flat", room=room),
        studio.shape(studio.pick(cast.strangers)[1], "hand", room=room),
    ]
    longest, first = studio.pick((0.05, 0.1, 0.2, 0.5)), studio.random.integers(2)
    turns = studio.random.uniform(0.02, longest, round(3 / longest))
    return Trial([pair[(first + n) % 2] | {"seconds": one} for n, one in enumerate(turns)])


def queue(cast, studio, kind):
    """Eight hands, of which two are a stranger's.

    With `bodies`, a shirt is in view behind and between them. With `no gaps`, each hand follows the
    last at once. With `repeats`, each is shown twice, and the shirt alone between. `dark` palms are
    from grey 32 to 60.
    """
    room, grey = studio.room_light(), studio.pick((60, 90))
    people = {person: (person, photo) for person, photo in studio.random.permutation(cast.members)}
    comers = [*list(people.values())[: 3 if kind == "repeats" else 6], studio.pick(cast.strangers)]
    while kind != "repeats" and len(comers) < 8:
        if (stranger := studio.pick(cast.strangers))[1].parent != comers[-1][1].parent:
            comers.append(stranger)
    scenes, hands, stays = [], [], []
    for index in studio.random.permutation(len(comers)):
        person, photo = comers[index]
        level = studio.pick((DARKEST, DARKEST, 40, 60)) if kind == "dark" else 155
        shirt = studio.shirt(grey) if kind != "no gaps" else None
        hand = studio.shape(photo, "hand", level, room, shirt)
        body = None if shirt is None else studio.flat(shirt, room)
        for _ in range(2 if kind == "repeats" else 1):
            if body:
                scenes.append(_held(studio, body, studio.random.uniform(0.3, 1.5)))
            scenes.append(_held(studio, hand, studio.random.uniform(1.0, 2.0)))
            hands.append(person)
            left = sum(scene["seconds"] for scene in scenes)
            stays.append((left - scenes[-1]["seconds"], left))
    return Trial(scenes, hands, stays=stays, about=f"{kind}, room {room:.1f}")


def idle(studio, seconds):
    return Trial([studio.empty_room() | {"seconds": seconds}])


def swaying(studio, seconds):
    """A shirt goes to and fro, under flickering room light."""
    shirt, scenes = studio.shirt(90), []
    ends = [studio.flat(np.roll(shirt, shift, axis=1), room=0.5) for shift in (0, 90)]
    for turn in range(round(seconds)):
        scenes.append(ends[turn % 2] | {"seconds": 1.0, "drift": [(90, -90)[turn % 2], 0]})
    return Trial(scenes)


def _held(studio, images, seconds):
    return images | {"seconds": seconds, "drift": studio.drift()}
