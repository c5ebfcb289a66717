"""Orders that a door carries out at once: unlock, hold open, lockdown and the like."""

from collections.abc import Callable, Sequence

from device.formats import control as control
from tools.common.errors import DoorError, Notice, OfflineError, Remedy
from tools.fleet import states
from tools.fleet.concerns import missed_lockdown
from tools.fleet.link import connect
from tools.fleet.rounds import Outcome, in_parallel
from tools.services.actor import Actor
from tools.site.db.store import MOMENT, Store
from tools.site.doors import doors, lockdowns
from tools.site.doors.doors import Door
from tools.site.privacy import audit

Order = (
    control.Unlock
    | control.HoldOpen
    | control.Lockdown
    | control.ClearAlarms
    | control.PairPanel
    | control.LockToday
    | control.PairKeypad
)


def demand(actor: Actor, door: Door, order: Order) -> Outcome:
    """Give one door an order. Raises OfflineError or DoorError unless it was carried out."""
    obeyed: list[Outcome] = []
    (outcome,) = give(actor, [door.name], order, obeyed.append)
    if obeyed:
        return outcome
    if why := outcome.offline:
        raise OfflineError(f"{door.name}: it did not answer ({why.text})", why.remedy)
    raise DoorError(f"{door.name}: {outcome.problems[0].text}", outcome.problems[0].remedy)


def give(
    actor: Actor, names: Sequence[str] | None, order: Order, obeyed: Callable[[Outcome], None]
) -> list[Outcome]:
    """`obeyed` is called as each door answers, from a thread of its own.

    Only a lockdown is kept for a door that misses it. A busy or full site holds up no order.
    """
    store = actor.store
    outcomes = [Outcome(door) for door in doors.chosen(store, names)]

    done: set[int] = set()

    def note_lockdown() -> None:
        if isinstance(order, control.Lockdown):
            for one in outcomes:
                (lockdowns.expect if order.on else lockdowns.forget)(store, one.door)

    def send(own: Store, outcome: Outcome) -> None:
        with connect(own, outcome.door) as link:
            if not isinstance(order, control.Lockdown) and lockdowns.missed(own, outcome.door):
                outcome.status = link.order(control.Lockdown(on=True))
                outcome.notes.append("the lockdown that it missed is now in force")
            outcome.status = status = link.order(order)
        done.add(outcome.door.id)
        obeyed(outcome)
        outcome.problems += [Notice(status.faults["storage"])] if "storage" in status.faults else []

    def record() -> None:
        action, details = f"door {order.command}", order.model_dump(exclude={"command"})
        if not noted:
            note_lockdown()
        for one in outcomes:
            if one.status:
                states.record(store, one.door, one.status)
            if one.status and order == control.Lockdown(on=False):
                lockdowns.forget(store, one.door)
            audit.record(store, action, door=one.door.name, done=one.door.id in done, **details)

    noted = not store.try_writing(note_lockdown, MOMENT)  # first, in case this is interrupted
    in_parallel(store, outcomes, send)
    failure = store.try_writing(record)
    for one in outcomes:
        if failure:
            one.problems.append(Notice(f"the site could not record it: {failure}", Remedy.REPEAT))
        if not one.reached and (missed := missed_lockdown(store, one.door)):
            one.warnings.append(missed)
    return outcomes
