"""Orders that a door carries out at once: unlock, hold open, lockdown and the like."""

from collections.abc import Callable, Sequence

from device.formats import control
from tools.common.errors import Notice
from tools.fleet import states
from tools.fleet.link import connect
from tools.fleet.rounds import Outcome, in_parallel
from tools.services.actor import Actor
from tools.site.db.store import Store
from tools.site.doors import doors
from tools.site.privacy import audit

Order = (
    control.Unlock | control.HoldOpen | control.Lockdown | control.ClearAlarms | control.PairPanel
)


def give(
    actor: Actor, names: Sequence[str] | None, order: Order, obeyed: Callable[[Outcome], None]
) -> list[Outcome]:
    """`obeyed` is called as each door answers, from a thread of its own. Nothing is queued."""

    def work(own: Store, outcome: Outcome) -> None:
        with connect(own, outcome.door) as link:
            outcome.status = status = link.order(order)
        obeyed(outcome)
        outcome.problems += [Notice(status.faults["storage"])] if "storage" in status.faults else []
        states.record(own, outcome.door, status)

    outcomes = [Outcome(door) for door in doors.chosen(actor.store, names)]
    in_parallel(actor.store, outcomes, work)
    action, details = f"door {order.command}", order.model_dump(exclude={"command"})
    for one in outcomes:
        audit.record(actor.store, action, door=one.door.name, done=one.reached, **details)
    return outcomes
