"""Revoking and reinstating people, and knowing where a revoked person can still get in."""

from collections.abc import Sequence
from dataclasses import dataclass

from tools.fleet import push, states
from tools.fleet.rounds import Outcome, networked
from tools.fleet.survey import survey
from tools.services.actor import Actor
from tools.site.doors.doors import Door, every_door
from tools.site.people import revocations
from tools.site.people.people import Person
from tools.site.people.revocations import Withdrawal


@dataclass(frozen=True)
class Exposure:
    """What is left of a revoked person's access at one door."""

    door: Door
    admits: bool
    holds_templates: bool
    has_panel: bool | None  # a panel keeps card numbers itself; None if it is not known


@dataclass(frozen=True)
class Delivery:
    outcomes: list[Outcome]
    exposures: dict[Withdrawal, list[Exposure]]  # for each person, at every door


def revoke(actor: Actor, person: Person) -> Delivery:
    return deliver(actor, [revocations.withdraw(actor.store, person)])


def reinstate(actor: Actor, person: Person) -> tuple[list[Outcome], bool]:
    """Undo a revocation, and push. Returns False as well if another copy's revocation stands."""
    store = actor.store
    revocations.reinstate(store, person)
    outcomes = push.push(store, networked(store))
    return outcomes, person.id not in revocations.ledger(store).barred


def deliver(actor: Actor, gone: Sequence[Withdrawal], *, erased: bool = False) -> Delivery:
    """Send the revocations now. For `erased` people, send galleries without them too."""
    store = actor.store
    outcomes = survey(store, networked(store))
    if erased:
        push.deliver(store, outcomes)

    def exposure(door: Door, person: int) -> Exposure:
        known = seen.status if (seen := states.last_sighting(store, door)) else door.settings
        admits, holds = states.may_admit(store, door, person), states.may_hold(store, door, person)
        return Exposure(door, admits, holds, known.output == "osdp" if known else None)

    doors = every_door(store)
    return Delivery(outcomes, {one: [exposure(door, one.id) for door in doors] for one in gone})
