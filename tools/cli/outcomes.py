"""Telling the user what came of the work on each door."""

import re
from collections.abc import Sequence

from tools.cli.options import Status
from tools.cli.remedies import in_words
from tools.cli.terminal import count, say, warn
from tools.fleet.rounds import Outcome
from tools.fleet.states import SyncState
from tools.services import doors
from tools.services.actor import Actor
from tools.site.doors.doors import Door

FROM_HERE = {
    "install": "push",
    "set-time": "push",
    "selftest": "door selftest",
    "clear-alarms": "door clear-alarms",
    "pair-panel": "door pair-panel",
    "pair-keypad": "door pair-keypad",
}


def report(outcomes: Sequence[Outcome], *, quiet: bool = False) -> Status:
    """`quiet` leaves out all that went as it should."""
    for one in outcomes:
        name = one.door.name
        if one.sent and not quiet:
            people = count(one.sent.people, "person", "people")
            say(f"{name}: gallery {one.sent.number} is in force, with {people}.")
        elif one.reached and one.standing is SyncState.CURRENT and not quiet:
            say(f"{name}: current.")
        for line in remarks(one):
            warn(f"{name}: {line}")
    return Status.DONE if all(one.ok for one in outcomes) else Status.REFUSED


def listed(one: Outcome) -> dict[str, object]:
    gallery = one.status and one.status.gallery
    return {
        "door": one.door.name,
        "ok": one.ok,
        "reached": one.reached,
        "sent": one.sent is not None,
        "gallery": gallery and gallery.number,
        "standing": one.standing,
        "people": gallery and gallery.people,
        "new_events": one.intake.new,
        "remarks": remarks(one),
    }


def from_here(advice: str) -> str:
    """A door's own advice is for someone at its console."""
    pattern = f"`palmgate-door ({'|'.join(FROM_HERE)})`"
    return re.sub(pattern, lambda found: f"`palmgate {FROM_HERE[found[1]]}`", advice)


def remarks(one: Outcome) -> list[str]:
    return [f"{from_here(in_words(remark)).rstrip('.')}." for remark in one.remarks]


def remind(actor: Actor, only: Sequence[Door] = ()) -> None:
    """Say that a change has not reached the doors yet."""
    every = only or doors.every_door(actor)
    for networked, remedy in (True, "push"), (False, "stick write` or `door gallery"):
        if names := names_of([door for door in every if bool(door.address) == networked]):
            if networked and doors.is_served(actor):
                warn(f"The server sends this to each door that it can reach: {names}")
            else:
                warn(f"These doors go on as before until `palmgate {remedy}`: {names}")


def names_of(some: Sequence[Door]) -> str:
    return ", ".join(door.name for door in some)
