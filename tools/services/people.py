"""Listing, adding and changing people, one at a time or from a spreadsheet."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.common.errors import ConflictError, NotFoundError, Remedy
from tools.common.spreadsheets.write import beginning, write_csv
from tools.services.access import Delivery, deliver
from tools.services.actor import Actor
from tools.site.palms.frames import PalmRecord, palms_of
from tools.site.palms.frames import remove_palm as delete_palm
from tools.site.people import admission, people, records
from tools.site.people.people import Person
from tools.site.people.records import Record
from tools.site.people.roster import importing
from tools.site.people.roster.columns import EXPORTED
from tools.site.people.roster.entries import Entry
from tools.site.people.roster.importing import Plan
from tools.site.privacy import audit, copies


@dataclass(frozen=True)
class Profile:
    person: Person
    record: Record
    doors: list[str]  # the names of those that admit them
    palms: list[PalmRecord]


def find(actor: Actor, who: str) -> Person:
    return people.find(actor.store, who)


def everyone(actor: Actor) -> list[Profile]:
    with actor.store.reading():
        return [profile(actor, person) for person in people.everyone(actor.store)]


def profile(actor: Actor, person: Person) -> Profile:
    store = actor.store
    doors = [] if person.revoked else list(admission.doors_of(store, person.id).values())
    return Profile(person, records.of_person(store, person), doors, palms_of(store, person.id))


def add(
    actor: Actor, name: str, fields: dict[str, Any], *, namesake: bool
) -> tuple[Person, Record]:
    """A name that is taken is refused, unless `namesake` says that this is another person."""
    store = actor.store
    with store.writing():
        if not namesake and (alike := people.alike(store, name)):
            raise ConflictError(f"there is already {alike[0]}", Remedy.CONFIRM_NAMESAKE)
        person = people.add(store, name)
        return person, records.change(store, person, fields)


def change(actor: Actor, person: Person, fields: dict[str, Any]) -> Record:
    return records.change(actor.store, person, fields)


def rename(actor: Actor, person: Person, name: str) -> list[Person]:
    """Returns everyone who now has the name."""
    people.rename(actor.store, person.id, name)
    return people.named(actor.store, name)


def remove_palm(actor: Actor, person: Person, number: int) -> None:
    store = actor.store
    with store.writing():
        palms = {palm.number: palm.id for palm in palms_of(store, person.id)}
        if number not in palms:
            raise NotFoundError(f"{person} has no palm {number}")
        if len(palms) == 1:
            raise ConflictError(f"that is the only palm of {person}", Remedy.CHOOSE_PALM)
        delete_palm(store, palms[number])
        audit.record(store, "people remove-palm", person=person.id, palm=number)


def preview_import(actor: Actor, entries: list[Entry], *, rename: bool) -> Plan:
    return importing.preview(actor.store, entries, rename=rename)


def apply_import(
    actor: Actor, entries: list[Entry], plan: Plan, *, rename: bool
) -> Delivery | None:
    """Make the previewed changes, and tell the doors at once of anyone who was revoked."""
    done = importing.apply(actor.store, entries, plan, rename=rename)
    return deliver(actor, done.withdrawn) if done.withdrawn else None


def export(actor: Actor, path: Path) -> int:
    """Write a spreadsheet that imports back as it is. Returns the number of people."""
    listed = [records.listing(one.person, one.record) for one in everyone(actor)]
    for one in listed:
        one["groups"] = "; ".join(one["groups"])
        if one["status"] == "expired":  # the last day says so, and an import would revoke them
            one["status"] = "active"
    with copies.exporting(actor.store, "people export", path, begins=beginning(EXPORTED)) as out:
        write_csv(out, EXPORTED, ([one[key] for key in EXPORTED] for one in listed))
    return len(listed)
