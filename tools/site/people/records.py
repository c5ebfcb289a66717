"""All that is written down about a person, besides their palms: reading it and changing it."""

from dataclasses import dataclass, field, fields
from datetime import date
from typing import Any

from device.formats.members import Hours, end_of
from tools.common.errors import ConflictError
from tools.common.names import show_id
from tools.site.db.store import Store
from tools.site.doors.doors import card_formats
from tools.site.people import cards, groups, people, pins, terms, visitors
from tools.site.people.hours import show_hours
from tools.site.people.people import Person
from tools.site.people.validity import has_expired, show_when, site_now


@dataclass(frozen=True)
class Record:
    name: str
    staff_number: str | None = None
    card: int | None = None
    groups: tuple[str, ...] = ()
    first_day: date | None = None  # these two may be a `datetime`, as in `Terms`
    last_day: date | None = None
    hours: Hours | None = None
    consent: date | None = None
    unlock_seconds: int | None = None
    # These three are read, but not set through the record.
    has_pin: bool = False
    visitor: bool = False
    expired: bool = field(default=False, compare=False)  # when the record was read

    def shown(self) -> dict[str, Any]:
        """As JSON holds it."""
        keys = (one.name for one in fields(self) if one.compare)
        return {key: show_field(key, getattr(self, key)) for key in keys}


def show_field(key: str, value: Any) -> Any:
    if key == "hours":
        return show_hours(value)
    return (
        list(value) if key == "groups" else show_when(value) if isinstance(value, date) else value
    )


def of_person(store: Store, person: Person) -> Record:
    own = terms.of_person(store, person.id)
    return Record(
        name=person.name,
        staff_number=person.staff_number,
        groups=tuple(groups.of_person(store, person.id)),
        consent=date.fromisoformat(person.consent) if person.consent else None,
        card=own.card,
        first_day=own.first_day,
        last_day=own.last_day,
        hours=own.hours,
        unlock_seconds=terms.unlock_seconds(store, person.id),
        has_pin=pins.has_pin(store, person.id),
        visitor=visitors.is_visitor(store, person.id),
        expired=bool(own.last_day) and has_expired(own.last_day, site_now(store)),
    )


def listing(person: Person, record: Record) -> dict[str, Any]:
    """The record, with the person's id and status, as JSON holds it."""
    return {
        "id": show_id(person.id),
        "name": person.name,
        "status": "revoked" if person.revoked else "expired" if record.expired else "active",
        "enrolled_at": person.enrolled_at,
        "revoked_at": person.revoked_at,
        **record.shown(),
    }


def change(
    store: Store, person: Person, changes: dict[str, Any], formats: cards.Formats | None = None
) -> Record:
    """Set these fields of the record, all or none. `formats` saves reading them again."""
    formats = card_formats(store) if formats is None else formats
    with store.writing():
        before = of_person(store, person)
        changes = {key: value for key, value in changes.items() if value != getattr(before, key)}
        if before.visitor:
            _change_visit(store, person, before, changes)
        if "name" in changes:
            people.rename(store, person.id, changes["name"])
        if "staff_number" in changes:
            people.set_staff_number(store, person.id, changes["staff_number"])
        if "consent" in changes:
            people.set_consent(store, person.id, changes["consent"])
        if "groups" in changes:
            groups.set_person_groups(store, person.id, changes["groups"])
        if "unlock_seconds" in changes:
            terms.set_unlock_seconds(store, person.id, changes["unlock_seconds"])
        if own := {key: changes[key] for key in changes.keys() & terms.FIELDS}:
            terms.change(store, person.id, **own)
        after = of_person(store, people.find(store, show_id(person.id)))
        is_new = after.card != before.card or set(after.groups) - set(before.groups)
        if is_new and (why := cards.misfit(store, person.id, after.card, formats)):
            raise ConflictError(why)
        return after


def _change_visit(store: Store, person: Person, before: Record, changes: dict[str, Any]) -> None:
    if changes.get("groups"):
        raise ConflictError(f"{person.name} is a visitor, and passes no group's doors")
    if not (last := changes.get("last_day", before.last_day)):
        raise ConflictError(f"{person.name} is a visitor, and a visit needs an end")
    if changes.keys() & {"first_day", "last_day"}:
        visitors.check_length(changes.get("first_day", before.first_day), last, site_now(store))
    if end_of(last) < end_of(before.last_day or date.max):
        visitors.cut_short(store, person.id)
