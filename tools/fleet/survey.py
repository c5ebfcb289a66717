"""The first round of every push: revocations go both ways, and each door says how it is."""

import time
from collections.abc import Sequence
from functools import partial

from device.formats.revocations import Ledger
from device.formats.status import DoorStatus
from tools.common.errors import Notice
from tools.fleet import states
from tools.fleet.link import connect
from tools.fleet.rounds import Outcome, in_parallel, networked
from tools.site.db.store import Store
from tools.site.doors.doors import Door
from tools.site.people import people, revocations


def survey(store: Store, doors: Sequence[Door], *, send: bool = True) -> list[Outcome]:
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
    for outcome in outcomes.values():
        outcome.standing = states.sync_state(store, outcome.door)
    return list(outcomes.values())


def take_in(store: Store, outcome: Outcome, status: DoorStatus, theirs: Ledger) -> None:
    """Learn from what a door has said, by ssh or by stick."""
    outcome.status = status
    states.record(store, outcome.door, status, theirs)
    adopt(store, outcome, theirs)
    ours = revocations.ledger(store)
    undone = ours.barred - (ours | theirs).barred
    outcome.disputed = people.labels(store, sorted(p for p in undone if people.get(store, p)))


def adopt(store: Store, outcome: Outcome, theirs: Ledger) -> None:
    outcome.adopted += people.labels(store, revocations.adopt(store, outcome.door.name, theirs))


def _visit(store: Store, outcome: Outcome, *, send: bool) -> None:
    with connect(store, outcome.door) as link:
        status, theirs = link.exchange_revocations(revocations.ledger(store) if send else None)
        # Half a second, as the door's time comes rounded down.
        outcome.skew = status.time.timestamp() + 0.5 - time.time()
    if send and (failure := status.faults.get("revocations")):
        outcome.problems.append(Notice(failure))
    take_in(store, outcome, status, theirs)
