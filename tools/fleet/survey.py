"""The first round of every push: missed lockdowns and revocations go out, and doors report."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

from device.formats import control
from device.formats.revocations import Ledger
from device.formats.status import DoorStatus
from tools.common.errors import Notice
from tools.fleet import states
from tools.fleet.link import Link, connect
from tools.fleet.listing import Listings
from tools.fleet.rounds import Outcome, in_parallel, networked
from tools.site.db.store import Store
from tools.site.doors import lockdowns
from tools.site.doors.doors import Door
from tools.site.people import people, revocations
from tools.site.privacy import audit


def survey(
    store: Store, doors: Sequence[Door], *, send: bool = True, listings: Listings | None = None
) -> list[Outcome]:
    """Revocations that only a door knew are passed on to all others, named in `doors` or not."""
    outcomes = {door.id: Outcome(door) for door in doors}
    before = revocations.ledger(store)
    in_parallel(store, outcomes.values(), partial(_visit, send=send))
    if send and revocations.ledger(store) != before:
        others = [Outcome(door) for door in networked(store) if door.id not in outcomes]
        again = [one for one in outcomes.values() if one.reached and not one.problems] + others
        lacking = [one for one in again if states.lacks_revocations(store, one.door)]
        in_parallel(store, lacking, partial(_visit, send=True))
        outcomes |= {one.door.id: one for one in others if not one.ok}
    listings = listings or Listings()
    for outcome in outcomes.values():
        outcome.standing = states.sync_state(store, outcome.door, listings.fingerprint)
    return list(outcomes.values())


def visit(store: Store, door: Door, link: Link) -> Outcome:
    """Send one door its missed lockdown and the revocations, by a session that is open."""
    _visit(store, outcome := Outcome(door), send=True, opened=link)
    return outcome


def tell(store: Store, doors: Sequence[Door], ours: Ledger) -> list[Outcome]:
    """Send revocations without writing to the site."""
    outcomes = [Outcome(door) for door in doors]
    in_parallel(store, outcomes, partial(_exchange, ours=ours))
    return outcomes


def take_in(
    store: Store,
    outcome: Outcome,
    status: DoorStatus,
    theirs: Ledger,
    *,
    asked: int | None = None,
    first_hand: bool = True,
) -> None:
    """Learn from what a door has said, by ssh or by stick."""
    outcome.status = status
    states.record(store, outcome.door, status, theirs, asked=asked, first_hand=first_hand)
    adopt(store, outcome, theirs)
    ours = revocations.ledger(store)
    undone = ours.barred - (ours | theirs).barred
    outcome.disputed = people.labels(store, sorted(p for p in undone if people.get(store, p)))


def adopt(store: Store, outcome: Outcome, theirs: Ledger) -> None:
    outcome.adopted += people.labels(store, revocations.adopt(store, outcome.door.name, theirs))


def _visit(store: Store, outcome: Outcome, *, send: bool, opened: Link | None = None) -> None:
    door = outcome.door
    for _ in range(2):  # what it says may show that it has lost a lockdown
        missed = send and lockdowns.missed(store, door)
        ours = revocations.ledger(store) if send else None
        status, theirs = _exchange(store, outcome, ours, opened)
        take_in(store, outcome, status, theirs)
        if missed:
            audit.record(store, "door lockdown", door=door.name, done=True, on=True, late=True)
        if missed or not (send and lockdowns.missed(store, door)):
            return


def _exchange(
    store: Store, outcome: Outcome, ours: Ledger | None, opened: Link | None = None
) -> tuple[DoorStatus, Ledger]:
    """With None it only looks."""
    with nullcontext(opened) if opened else connect(store, outcome.door) as link:
        if ours and lockdowns.missed(store, outcome.door):
            link.order(control.Lockdown(on=True))
            outcome.notes.append("the lockdown that it missed is now in force")
        status, theirs = link.exchange_revocations(ours)
        outcome.skew = states.skew(status)
    outcome.status = status
    if not (failure := status.faults.get("revocations")):
        outcome.revocations = theirs
    elif ours:
        outcome.problems.append(Notice(failure))
    return status, theirs
