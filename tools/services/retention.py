"""How long a site keeps leavers and logs, and purging what is older.

At first it keeps all but visitors.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from tools.common.errors import InvalidError, Notice, Remedy
from tools.logs import store as logs
from tools.services import erasure
from tools.services.actor import Actor
from tools.site.db.store import Store
from tools.site.doors.identity import chosen_zone
from tools.site.people import people, terms, visitors
from tools.site.people.people import Person
from tools.site.people.validity import day_of
from tools.site.privacy import audit

SUBJECTS = ("leavers", "logs", "audit")
LONGEST = 36_500  # days
# A mistyped year must not cost someone their enrolment at the next scheduled `sync`.
GRACE = timedelta(days=7)
# No door may be there to check the clock, and one that is set years ahead makes everything due.
LEAP = timedelta(days=35)
VISITORS = timedelta(visitors.KEPT_DAYS)


@dataclass(frozen=True)
class Due:
    leavers: dict[Person, date]  # with the day on which each left
    events: int
    entries: int  # of the audit trail

    def __bool__(self) -> bool:
        return bool(self.leavers or self.events or self.entries)


def periods(actor: Actor) -> dict[str, int | None]:
    """In days, by subject. None is for ever."""
    stored = dict(
        actor.store.db.execute("SELECT name, value FROM settings WHERE name LIKE 'keep%'")
    )
    return {subject: stored.get(f"keep_{subject}") for subject in SUBJECTS}


def parse_period(text: str) -> int | None:
    if (word := text.strip().lower()) == "forever":
        return None
    if not word.isdecimal() or len(word) > 5 or not 1 <= int(word) <= LONGEST:
        raise InvalidError(f"{text} is not a period: give days, from 1 to {LONGEST}, or forever")
    return int(word)


def set_periods(actor: Actor, wanted: dict[str, int | None]) -> None:
    with (store := actor.store).writing():
        for subject, days in wanted.items():
            store.db.execute("DELETE FROM settings WHERE name = ?", (name := f"keep_{subject}",))
            if days is not None:
                store.db.execute("INSERT INTO settings VALUES (?, ?)", (name, days))
            audit.record(store, "settings", setting=name, days=days)
            _accept_clock(store)


def watch_clock(store: Store) -> None:
    """Note today's date if none is noted yet, so that even the first purge can notice a leap."""
    if not _accepted(store):
        _accept_clock(store)


def _accept_clock(store: Store) -> None:
    if _accepted(store) != (day := today(store)):
        store.db.execute("INSERT OR REPLACE INTO settings VALUES ('purge_day', ?)", (str(day),))


def today(store: Store) -> date:
    return _day(store, datetime.now(UTC))


def _day(store: Store, when: datetime) -> date:
    return when.astimezone(chosen_zone(store)).date()


def due(actor: Actor, *, unattended: bool = False) -> Due:
    """Unattended, it spares those whose last day was entered only just now."""
    store, limits = actor.store, _limits(actor)
    events, entries = 0, 0
    with store.reading():
        ids = people.names(store, "1" if "leavers" in limits else visitors.IS_VISITOR)
        leavers = _leavers(store, limits, ids, _just_dated(store) if unattended and ids else set())
        if limit := limits.get("logs"):
            events = logs.count_before(store, limit)
        if limit := limits.get("audit"):
            select = "SELECT count(*) FROM audit WHERE at < ?"
            (entries,) = store.db.execute(select, (limit.astimezone(UTC).isoformat(),)).fetchone()
    return Due(leavers, events, entries)


def overdue_visitors(actor: Actor) -> int:
    """How many the next unattended purge would erase."""
    with (store := actor.store).reading():
        return len(_leavers(store, _limits(actor), visitors.ids(store), _just_dated(store)))


def _leavers(
    store: Store, limits: dict[str, datetime], among: Iterable[int], spared: set[int]
) -> dict[Person, date]:
    guests, leavers = visitors.ids(store), {}
    for person in people.some(store, among):
        last = None if person.id in spared else terms.of_person(store, person.id).last_day
        days = [last and day_of(last)]
        if person.revoked_at:
            days.append(_day(store, datetime.fromisoformat(person.revoked_at)))
        limit = limits["visitors" if person.id in guests else "leavers"]
        if (left := min(filter(None, days), default=date.max)) < limit.date():
            leavers[person] = left
    return leavers


def purge(actor: Actor, agreed: Due) -> tuple[Due, erasure.Erasures]:
    """Delete what is due, but no person who is not among the `agreed`. Returns what went."""
    store, found, erased = actor.store, agreed, []
    _accept_clock(store)
    if agreed:
        with store.writing():
            limits, found = _limits(actor), due(actor)
            leavers = {one: day for one, day in found.leavers.items() if one in agreed.leavers}
            found = Due(leavers, found.events, found.entries)
            erased = [erasure.delete(store, person, purged=True) for person in leavers]
            if limit := limits.get("logs"):
                logs.purge(store, limit)
            if limit := limits.get("audit"):
                store.db.execute(
                    "DELETE FROM audit WHERE at < ?", (limit.astimezone(UTC).isoformat(),)
                )
            audit.record(
                store, "purge", people=len(erased), events=found.events, audit=found.entries
            )
    return found, erasure.finish(actor, erased)


def purge_unattended(actor: Actor) -> tuple[Due, erasure.Erasures] | Notice:
    """Purge with nobody watching, unless the computer's date has leapt since the last time."""
    found, last = due(actor, unattended=True), _accepted(actor.store)
    if not last or not _has_leapt(actor.store, found, last):
        return purge(actor, found)
    scrubbed = erasure.finish(actor, [])
    if not found or scrubbed.failure:
        return Due({}, 0, 0), scrubbed
    leap = f"Nothing was purged: this computer's date has gone from {last} to {today(actor.store)}"
    return Notice(f"{leap}. If that is right, purge once by hand", Remedy.PURGE)


def _has_leapt(store: Store, found: Due, last: date) -> bool:
    """A visit that was not over at the last purge and is due already shows a shorter leap."""
    guests = visitors.ids(store)
    if today(store) - last > VISITORS:
        ends = (left for person, left in found.leavers.items() if person.id in guests)
        return today(store) - last > LEAP or any(end >= last for end in ends)
    return False


def _limits(actor: Actor) -> dict[str, datetime]:
    """What is older is due. They move once a day, so a frequent `sync` mostly has nothing to do."""
    midnight = datetime.combine(today(actor.store), time(), chosen_zone(actor.store))
    kept = {subject: timedelta(days) for subject, days in periods(actor).items() if days}
    kept["visitors"] = min(VISITORS, kept.get("leavers", VISITORS))
    if "audit" in kept:
        kept["audit"] = max(kept["audit"], GRACE)  # `_just_dated` reads it
    return {subject: midnight - period for subject, period in kept.items()}


def _accepted(store: Store) -> date | None:
    row = store.db.execute("SELECT value FROM settings WHERE name = 'purge_day'").fetchone()
    return date.fromisoformat(row[0]) if row else None


def _just_dated(store: Store) -> set[int]:
    select = """SELECT person FROM audit
        WHERE action = 'people set' AND instr(details, 'last_day') AND at > ?"""
    since = (datetime.now(UTC) - GRACE).isoformat()
    return {person for (person,) in store.db.execute(select, (since,))}
