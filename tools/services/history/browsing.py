"""The log, a page at a time. A page costs the same on a site of any size."""

from dataclasses import dataclass, replace
from typing import Any

from tools.common.names import natural_key, parse_id, show_id
from tools.logs import indexes, search
from tools.logs import store as held
from tools.logs.search import Choice as Choice
from tools.logs.search import Place
from tools.logs.words import without_commands as without_commands
from tools.services.actor import Actor
from tools.services.live import feed
from tools.services.live.feed import Happening
from tools.services.people import find_roughly
from tools.site.db.store import Store
from tools.site.doors.identity import time_zone
from tools.site.people import people


@dataclass(frozen=True)
class Entry(Happening):
    """An event of the log."""

    staff_number: str | None


@dataclass(frozen=True)
class LogPage:
    items: list[Entry]
    older: str | None  # where the next page begins, if there is one


def prepare(actor: Actor) -> None:
    """Index the log, unless that has been done. Without it, a page may read every event."""
    indexes.make(actor.store, actor.feedback)


def choose(actor: Actor, doors: tuple[str, ...], since: str, until: str) -> Choice:
    """From filters as they were typed. An empty one chooses all; a senseless one is an error."""
    zone = time_zone(actor.store)
    choice = Choice(
        doors,
        search.moment(since, zone) if since else Choice.since,
        search.moment(until, zone, end=True) if until else Choice.until,
    )
    choice.readers(held.door_names(actor.store))
    return choice


def narrow(actor: Actor, choice: Choice, person: str, kind: str, decision: str) -> Choice:
    """With further filters, as in `choose`."""
    return replace(
        choice,
        person=show_id(find_roughly(actor, person).id) if person else None,
        kind=search.known_kind(actor.store, kind) if kind else None,
        decision=search.known_decision(decision) if decision else None,
    )


def page(actor: Actor, choice: Choice, most: int, before: str | None = None) -> LogPage:
    """Newest first. An event that is damaged in the site's file is left out."""
    store = actor.store
    with store.reading():
        places = search.page(store, choice, most + 1, Place.parse(before) if before else None)
        found = feed.of_rows(store, [place.row for place in places[:most]])
        items = [_entry(store, one) for one in found]
    return LogPage(items, str(places[most - 1]) if places[most:] else None)


def callers(actor: Actor, most: int, door: str | None = None) -> list[Entry]:
    """The latest hands, cards and PINs that were let in or refused, newest first."""
    if door and door not in logged_doors(actor):
        return []
    choices = (Choice((door,) if door else (), decision=one) for one in ("granted", "refused"))
    found = [entry for choice in choices for entry in page(actor, choice, most).items]
    return sorted(found, key=lambda entry: entry.time, reverse=True)[:most]


def logged_doors(actor: Actor) -> list[str]:
    """Those of which the site holds a log, removed doors too."""
    return sorted(set(held.door_names(actor.store).values()), key=natural_key)


def gap_count(actor: Actor) -> int:
    return len(held.gaps(actor.store))


def _entry(store: Store, happening: Happening) -> Entry:
    number = parse_id(happening.person or "")
    person = (
        None if number is None else people.get(store, number) or people.merged_into(store, number)
    )
    text = happening.text
    fields: dict[str, Any] = vars(happening) | {"text": text[:1].upper() + text[1:]}
    return Entry(**fields, staff_number=person.staff_number if person else None)
