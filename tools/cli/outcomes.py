"""Choosing doors, and telling the user what came of each."""

import re
from collections.abc import Sequence
from typing import Annotated

import typer

from tools.cli.options import Status
from tools.cli.terminal import count, say, warn
from tools.common.errors import SiteError
from tools.fleet.differences import name_some
from tools.fleet.rounds import Outcome
from tools.fleet.states import SyncState
from tools.site.db.store import Store
from tools.site.doors import doors
from tools.site.doors.doors import Door

Doors = Annotated[
    list[str] | None, typer.Argument(metavar="[DOOR]...", help="Only these. Default: all.")
]
FROM_HERE = {"install": "push", "set-time": "push", "pair-panel": "door pair-panel"}


def chosen(store: Store, names: Sequence[str] | None) -> list[Door]:
    if names:
        return list({door.id: door for door in (doors.find(store, n) for n in names)}.values())
    if every := doors.every_door(store):
        return every
    raise SiteError("the site has no door: `palmgate door add` sets one up")


def report(store: Store, outcomes: Sequence[Outcome], *, quiet: bool = False) -> Status:
    """`quiet` leaves out all that went as it should."""
    for one in outcomes:
        name = one.door.name
        if one.sent and not quiet:
            people = count(one.sent.people, "person", "people")
            say(f"{name}: gallery {one.sent.number} is in force, with {people}.")
        elif one.reached and one.standing is SyncState.CURRENT and not quiet:
            say(f"{name}: current.")
        for line in remarks(store, one):
            warn(f"{name}: {line}")
    return Status.DONE if all(one.ok for one in outcomes) else Status.REFUSED


def remarks(store: Store, one: Outcome) -> list[str]:
    lines = [f"offline: {one.offline}"] if one.offline else []
    if one.adopted:
        lines.append(
            f"it knew of revocations, which now hold here: {name_some(store, one.adopted)}"
        )
    if one.disputed:
        lines.append(
            "revoked here, but reinstated there by another copy of the site: "
            f"{name_some(store, one.disputed)}. Run `palmgate revoke` or `reinstate` to settle it"
        )
    lines += [f"a gap in its log: {gap}" for gap in one.intake.gaps]
    lines += [f"its log's chain is broken: {fault}" for fault in one.intake.breaks]
    return [f"{line.rstrip('.')}." for line in lines + one.notes + one.problems]


def listed(store: Store, one: Outcome) -> dict[str, object]:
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
        "remarks": remarks(store, one),
    }


def from_here(advice: str) -> str:
    """A door's own advice is for someone at its console."""
    pattern = f"`palmgate-door ({'|'.join(FROM_HERE)})`"
    return re.sub(pattern, lambda found: f"`palmgate {FROM_HERE[found[1]]}`", advice)
