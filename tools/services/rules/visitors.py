"""Inviting visitors, who get some doors, a span of time and a PIN, and give no palm."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from device.formats.members import end_of, start_of
from device.formats.rules import Mode
from tools.common.errors import ConflictError, InvalidError, Remedy
from tools.common.names import name_key
from tools.services import people as people_service
from tools.services import retention
from tools.services.actor import Actor
from tools.services.people import Profile
from tools.services.rules import pins as pin_service
from tools.services.rules.pins import Sent
from tools.site.db.store import Store
from tools.site.doors import doors, identity, rules
from tools.site.doors.doors import Door
from tools.site.people import admission, people, pins, records, terms, visitors
from tools.site.people.newcomers import Newcomers
from tools.site.people.people import Person
from tools.site.people.validity import has_expired, show_when, site_now
from tools.site.privacy import audit

LOOKED_AHEAD = timedelta(days=8)  # modes repeat each week


@dataclass(frozen=True)
class Visit:
    person: Person
    doors: list[Door]
    first: date | None  # a day or a minute, as in `Terms`
    last: date
    pin: str  # it cannot be read back
    returning: bool  # the record of an earlier visit was used again


def add(
    actor: Actor,
    name: str,
    door_names: Sequence[str],
    first: date | None,
    last: date | None,
    *,
    namesake: bool,
) -> Visit:
    """Without `last`, the visit ends with the day on which it begins. `send` should follow."""
    store = actor.store
    now = datetime.now(identity.time_zone(store))
    last = last or (start_of(first) if first else now).date()
    if has_expired(last, now):
        raise InvalidError(f"{show_when(last)} is in the past: it is now {show_when(now)} here")
    visitors.check_length(first, last, now)
    if not door_names:
        raise InvalidError("a visitor needs at least one door")
    if limits := people_service.reserved(actor):
        limits.check_newcomer(name)
    with store.writing():
        chosen = doors.chosen(store, door_names)
        for door in chosen:
            _check_mode(actor, door, visitors.remaining_start(first, now), last)
        earlier = None if namesake else _earlier_visitor(store, name)
        person = earlier or people.insert(store, name)
        visitors.admit(store, person.id, [door.id for door in chosen])
        terms.change(store, person.id, first_day=first, last_day=last, hours=None)
        pin = pins.draw(store, person.id)
        audit.record(store, "visitor add", person=person.id, doors=[one.name for one in chosen])
        retention.watch_clock(store)
    _note_overdue(actor)
    return Visit(person, chosen, first, last, pin, returning=earlier is not None)


def doors_for_visitors(actor: Actor) -> dict[str, bool]:
    """Each door's name, and whether it ever takes a PIN alone."""
    store = actor.store
    return {
        door.name: Mode.ANY in rules.of_door(store, door.id).modes
        for door in doors.every_door(store)
    }


def end(actor: Actor, person: Person) -> None:
    """End a visit now, or call it off. Unlike a revoked visitor, they can be invited again."""
    with (store := actor.store).writing():
        if not (record := records.of_person(store, person)).visitor:
            raise ConflictError(f"{person} is not a visitor", Remedy.REVOKE)
        if not record.expired:
            now = site_now(store).replace(second=0, microsecond=0, tzinfo=None)
            has_begun = record.first_day is not None and start_of(record.first_day) < now
            first = record.first_day if has_begun else None
            people_service.change(actor, person, {"first_day": first, "last_day": now})
            pins.remove(store, person.id)


def send(actor: Actor, visit: Visit) -> Sent:
    """A returning visitor's former doors need nothing, as that visit has expired."""
    return pin_service.send_to(actor, visit.doors)


def everyone(actor: Actor) -> list[Profile]:
    _note_overdue(actor)
    with (store := actor.store).reading():
        ids = visitors.ids(store)
        return [
            people_service.profile(actor, one) for one in people.everyone(store) if one.id in ids
        ]


def _note_overdue(actor: Actor) -> None:
    """A reception desk may never run the round that erases them."""
    if due := retention.overdue_visitors(actor):
        actor.feedback.note(f"Past visitors who are due to be erased: {due}", Remedy.PURGE)


def _earlier_visitor(store: Store, name: str) -> Person | None:
    """The record of a visit that is over, if nothing in it could let a namesake in."""
    if not (alike := Newcomers(store).resembling(name)):
        return None
    person, record = alike[0], records.of_person(store, alike[0])
    is_bare = record.card is None and not people.has_palm(store, person.id)
    is_same = len(alike) == 1 and name_key(person.name) == name_key(name)
    if is_same and is_bare and record.visitor and record.expired and not person.revoked:
        return person
    raise ConflictError(f"there is already {person}", Remedy.CONFIRM_NAMESAKE)


def _check_mode(actor: Actor, door: Door, start: datetime, last: date) -> None:
    """Refuse a door that would never take the PIN, and warn of one that sometimes will not."""
    own, length = admission.rules_of(actor.store, door.id), end_of(last) - start
    minutes = range(max(min(length, LOOKED_AHEAD) // timedelta(minutes=1), 1))
    moments = (start + timedelta(minutes=step) for step in minutes)
    closed = [moment for moment in moments if own.mode_at(moment) is not Mode.ANY]
    if len(closed) == len(minutes):
        raise ConflictError(f"{door.name} takes no PIN alone during this visit", Remedy.SET_MODE)
    if closed:
        actor.feedback.note(
            f"warning: {door.name} does not take a PIN alone all through this visit, as at "
            f"{show_when(closed[0])}."
        )
