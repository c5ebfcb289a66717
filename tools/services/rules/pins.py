"""Drawing a person's PIN, and taking it away."""

from dataclasses import dataclass

from tools.common.errors import ConflictError, NotFoundError, Remedy
from tools.fleet import push
from tools.fleet.rounds import Outcome
from tools.services.actor import Actor
from tools.site.doors import doors, rules
from tools.site.doors.doors import Door
from tools.site.people import admission, pins
from tools.site.people.people import Person


@dataclass(frozen=True)
class Sent:
    outcomes: list[Outcome]
    by_hand: list[Door]  # these have no network


def draw(actor: Actor, person: Person) -> str:
    """A new PIN, in place of any that they had. It cannot be read back. `send` should follow."""
    if person.revoked:
        raise ConflictError(f"{person} cannot be given a PIN", Remedy.REINSTATE)
    pin = pins.draw(actor.store, person.id)
    if not _doors_asking(actor, person):
        actor.feedback.note(f"No door of {person.name}'s takes a PIN yet", Remedy.SET_MODE)
    return pin


def remove(actor: Actor, person: Person) -> None:
    """`send` should follow."""
    if not pins.remove(actor.store, person.id):
        raise NotFoundError(f"{person} has no PIN")


def send(actor: Actor, person: Person) -> Sent:
    """Push to the doors that take their PIN, since the old one may have been seen by others."""
    return send_to(actor, _doors_asking(actor, person))


def send_to(actor: Actor, chosen: list[Door]) -> Sent:
    networked = [door for door in chosen if door.address]
    outcomes = push.push(actor.store, networked) if networked else []
    return Sent(outcomes, [door for door in chosen if not door.address])


def _doors_asking(actor: Actor, person: Person) -> list[Door]:
    store, theirs = actor.store, admission.doors_of(actor.store, person.id)
    return [
        door
        for door in doors.every_door(store)
        if door.id in theirs and admission.asks_for_pins(rules.of_door(store, door.id))
    ]
