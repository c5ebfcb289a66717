"""Listing, adding and changing people."""

from dataclasses import dataclass
from typing import Any

from tools.common.collector import no_collection
from tools.common.errors import ConflictError, NotFoundError, Remedy
from tools.common.names import show_id
from tools.common.roles import Permit
from tools.fleet.states import last_sighting, unrefused
from tools.services.actor import Actor
from tools.site.doors.doors import every_door, keypad_formats
from tools.site.palms.frames import PalmRecord, palms_of
from tools.site.palms.frames import remove_palm as delete_palm
from tools.site.people import admission, cards, people, records, revocations
from tools.site.people.groups import find as find_group
from tools.site.people.groups import members
from tools.site.people.newcomers import MOST_OFFERED, Answer, AskWho, Newcomers, nobody_to_ask
from tools.site.people.people import Person as Person
from tools.site.people.records import Record
from tools.site.people.reserved import Reserved, check_not_revoked
from tools.site.privacy import audit


@dataclass(frozen=True)
class Profile:
    person: Person
    record: Record
    doors: list[str]  # the names of those that admit them
    palms: list[PalmRecord]

    @property
    def listing(self) -> dict[str, Any]:
        """As JSON holds it, without the palms."""
        return records.listing(self.person, self.record) | {"doors": self.doors}

    @property
    def editable(self) -> dict[str, Any]:
        """The fields that one operator's edit could overwrite for another."""
        return {key: value for key, value in self.record.shown().items() if key != "has_pin"}


def find(actor: Actor, who: str) -> Person:
    return people.find(actor.store, who)


def by_id(actor: Actor, id: int) -> Person:
    return find(actor, show_id(id))


def reserved(actor: Actor, *, many: bool = False) -> Reserved | None:
    """The changes that this actor may not make, if there are any."""
    is_free = actor.can(Permit.REINSTATE) and actor.can(Permit.ERASE)
    return None if is_free else Reserved(actor.store, many=many)


def find_roughly(actor: Actor, who: str) -> Person:
    """Part of a name will do, if it fits only one person. Never use it to change anything."""
    try:
        return find(actor, who)
    except NotFoundError:
        if len(found := people.search(actor.store, who)) == 1:
            return found[0]
        raise


@no_collection()
def everyone(actor: Actor, *, text: str | None = None, group: str | None = None) -> list[Profile]:
    """Or only those whom `text` finds, and who are in `group`."""
    with (store := actor.store).reading():
        chosen = people.everyone(store) if text is None else people.search(store, text)
        if group is not None:
            inside = members(store)[find_group(store, group).id]
            chosen = [person for person in chosen if person.id in inside]
        return [profile(actor, person) for person in chosen]


def resembling(actor: Actor, name: str) -> list[Person]:
    """Those whom a newcomer of this name may be, the likeliest first."""
    return Newcomers(actor.store).resembling(name)[:MOST_OFFERED]


def profile(actor: Actor, person: Person) -> Profile:
    store = actor.store
    doors = [] if person.revoked else list(admission.doors_of(store, person.id).values())
    return Profile(person, records.of_person(store, person), doors, palms_of(store, person.id))


def may_still_admit(actor: Actor, person: Person) -> list[str]:
    """The names of the doors that have not confirmed this person's revocation."""
    with (store := actor.store).reading():
        ours = revocations.ledger(store, person.id)
        doors = every_door(store)
        return [door.name for door in doors if unrefused(last_sighting(store, door), ours)]


def add(
    actor: Actor, name: str, fields: dict[str, Any], *, namesake: bool, ask: AskWho = nobody_to_ask
) -> tuple[Person, Record]:
    """A name that is taken, or nearly, is refused unless this is said to be another person."""
    store = actor.store
    if limits := reserved(actor):
        limits.check_newcomer(name)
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
    with (store := actor.store).writing():
        if limits := reserved(actor):
            person = by_id(actor, person.id)
            limits.check_change(person, records.of_person(store, person), fields)
        record = records.change(store, person, fields)
    # Only a warning, unlike at a panel: they can still pass that door by palm or PIN.
    if fields.keys() & {"card", "groups"} and (
        why := cards.misfit(store, person.id, record.card, keypad_formats(store))
    ):
        actor.feedback.note(f"warning: {why}. Its keypad will never take this card.")
    return record


def rename(actor: Actor, person: Person, name: str) -> list[Person]:
    """Returns everyone who now has the name."""
    change(actor, person, {"name": name})
    return people.named(actor.store, name)


def remove_palm(actor: Actor, person: Person, number: int) -> None:
    store = actor.store
    with store.writing():
        if reserved(actor):
            check_not_revoked(by_id(actor, person.id))
        palms = {palm.number: palm for palm in palms_of(store, person.id)}
        if number not in palms:
            raise NotFoundError(f"{person} has no palm {number}")
        if len(palms) == 1 and not any(frame.damaged for frame in palms[number].frames):
            raise ConflictError(f"that is the only palm of {person}", Remedy.CHOOSE_PALM)
        delete_palm(store, palms[number].id)
        audit.record(store, "people remove-palm", person=person.id, palm=number)
