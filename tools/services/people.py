"""Listing, adding and changing people."""

from dataclasses import dataclass
from typing import Any

from tools.common.errors import ConflictError, NotFoundError, Remedy
from tools.fleet.states import may_admit
from tools.services.actor import Actor
from tools.site.doors.doors import every_door, keypad_formats
from tools.site.palms.frames import PalmRecord, palms_of
from tools.site.palms.frames import remove_palm as delete_palm
from tools.site.people import admission, cards, people, records
from tools.site.people.groups import find as find_group
from tools.site.people.groups import members
from tools.site.people.newcomers import MOST_OFFERED, Answer, AskWho, Newcomers, nobody_to_ask
from tools.site.people.people import Person
from tools.site.people.records import Record
from tools.site.privacy import audit


@dataclass(frozen=True)
class Profile:
    person: Person
    record: Record
    doors: list[str]  # the names of those that admit them
    palms: list[PalmRecord]


def find(actor: Actor, who: str) -> Person:
    return people.find(actor.store, who)


def find_roughly(actor: Actor, who: str) -> Person:
    """Part of a name will do, if it fits only one person. Never use it to change anything."""
    try:
        return find(actor, who)
    except NotFoundError:
        if len(found := people.search(actor.store, who)) == 1:
            return found[0]
        raise


def everyone(actor: Actor, *, text: str | None = None, group: str | None = None) -> list[Profile]:
    """Or only those whom `text` finds, and who are in `group`."""
    with (store := actor.store).reading():
        chosen = people.everyone(store) if text is None else people.search(store, text)
        if group is not None:
            inside = members(store)[find_group(store, group).id]
            chosen = [person for person in chosen if person.id in inside]
        return [profile(actor, person) for person in chosen]


def profile(actor: Actor, person: Person) -> Profile:
    store = actor.store
    doors = [] if person.revoked else list(admission.doors_of(store, person.id).values())
    return Profile(person, records.of_person(store, person), doors, palms_of(store, person.id))


def may_still_admit(actor: Actor, person: Person) -> list[str]:
    """The names of the doors that have not confirmed this person's revocation."""
    with (store := actor.store).reading():
        return [door.name for door in every_door(store) if person.id in may_admit(store, door)]


def add(
    actor: Actor, name: str, fields: dict[str, Any], *, namesake: bool, ask: AskWho = nobody_to_ask
) -> tuple[Person, Record]:
    """A name that is taken, or nearly, is refused unless this is said to be another person."""
    store = actor.store
    if not namesake and (alike := Newcomers(store).resembling(name)):
        answer = ask(name, alike[:MOST_OFFERED])
        if not (namesake := answer is Answer.NEW):
            known = answer if isinstance(answer, Person) else alike[0]
            raise ConflictError(f"there is already {known}", Remedy.CONFIRM_NAMESAKE)
    with store.writing():
        if not namesake and (taken := people.named(store, name)):  # by another command, just now
            raise ConflictError(f"there is already {taken[0]}", Remedy.CONFIRM_NAMESAKE)
        person = people.add(store, name)
        return person, change(actor, person, fields)


def change(actor: Actor, person: Person, fields: dict[str, Any]) -> Record:
    record = records.change(store := actor.store, person, fields)
    # Only a warning, unlike at a panel: they can still pass that door by palm or PIN.
    if fields.keys() & {"card", "groups"} and (
        why := cards.misfit(store, person.id, record.card, keypad_formats(store))
    ):
        actor.feedback.note(f"warning: {why}. Its keypad will never take this card.")
    return record


def rename(actor: Actor, person: Person, name: str) -> list[Person]:
    """Returns everyone who now has the name."""
    people.rename(actor.store, person.id, name)
    return people.named(actor.store, name)


def remove_palm(actor: Actor, person: Person, number: int) -> None:
    store = actor.store
    with store.writing():
        palms = {palm.number: palm for palm in palms_of(store, person.id)}
        if number not in palms:
            raise NotFoundError(f"{person} has no palm {number}")
        if len(palms) == 1 and not any(frame.damaged for frame in palms[number].frames):
            raise ConflictError(f"that is the only palm of {person}", Remedy.CHOOSE_PALM)
        delete_palm(store, palms[number].id)
        audit.record(store, "people remove-palm", person=person.id, palm=number)
