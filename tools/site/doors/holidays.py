"""A site's holidays: days added by hand, and a country's calendar.

The calendar's days are stored, as the library that works them out is slow to import. They are
worked out again when a new year begins or the library changes.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache
from importlib.metadata import version

from pydantic import BaseModel

from tools.common.errors import InvalidError, NotFoundError
from tools.common.names import fold
from tools.site.db.store import Store

YEARS_AHEAD = 10  # for a door that is never reached again


@dataclass(frozen=True)
class Holiday:
    day: date
    name: str
    calendar: str | None  # None if it was added by hand


class Calendar(BaseModel, frozen=True):
    code: str  # such as DE-BY
    first_year: int  # it stays, so that a clock which is ahead drops no holiday
    last_year: int
    library: str  # the version that worked out `days`
    days: dict[date, str]
    left_out: frozenset[str] = frozenset()  # days, and folded names, on which the site works

    @property
    def holidays(self) -> list[Holiday]:
        """A day with two names stays until both are left out."""
        return [
            Holiday(day, name, self.code)
            for day, name in sorted(self.days.items())
            if str(day) not in self.left_out and not names_of(name) <= self.left_out
        ]


def every(store: Store) -> list[Holiday]:
    calendar = calendar_of(store)
    found = {one.day: one for one in calendar.holidays} if calendar else {}
    for text, name in store.db.execute("SELECT day, name FROM holidays"):
        day = date.fromisoformat(text)
        found[day] = Holiday(day, name or (found[day].name if day in found else ""), None)
    return [found[day] for day in sorted(found)]


def names_of(name: str) -> set[str]:
    """The folded names of one day. A holiday that is moved off a weekend keeps its name."""
    return {fold(part.partition(" (")[0]) for part in name.split("; ")}


def calendar_of(store: Store) -> Calendar | None:
    """The site's calendar, brought up to date."""
    if not (stored := _stored(store)):
        return None
    last_year = max(stored.last_year, datetime.now(UTC).year + YEARS_AHEAD)
    if (stored.last_year, stored.library) != (last_year, version("holidays")):
        with suppress(NotFoundError):  # a later library has dropped the region: its days stay
            fresh = _work_out(stored.code, stored.first_year, last_year)
            return fresh.model_copy(update={"left_out": stored.left_out})
    return stored


def set_calendar(store: Store, calendar: Calendar | None) -> None:
    with store.writing():
        store.db.execute("DELETE FROM settings WHERE name = 'calendar'")
        if calendar:
            text = calendar.model_dump_json()
            store.db.execute("INSERT INTO settings VALUES ('calendar', ?)", (text,))


def renew(store: Store) -> None:
    """Store the calendar as it now is, to save working it out again."""
    if calendar_of(store) != _stored(store):
        with store.writing():
            set_calendar(store, calendar_of(store))


def look_up(code: str, year: int) -> Calendar:
    """The calendar of COUNTRY or COUNTRY-REGION, from this year on."""
    return _work_out(code.strip(), year, year + YEARS_AHEAD)


def regions_of(calendar: Calendar) -> dict[str, str]:
    """The names of the regions of its country, by their codes."""
    import holidays

    country = holidays.country_holidays(calendar.code.partition("-")[0])
    names = {code: name for name, code in reversed(country.subdivisions_aliases.items())}
    return {code: names.get(code, code) for code in country.subdivisions}


@cache
def countries() -> dict[str, str]:
    """The name of each country that has a calendar, by its code and in the order of the names."""
    import holidays
    from babel import Locale

    names = Locale("en").territories
    codes = holidays.list_supported_countries(include_aliases=False)
    return dict(sorted(((code, names.get(code, code)) for code in codes), key=lambda one: one[1]))


def _stored(store: Store) -> Calendar | None:
    row = store.db.execute("SELECT value FROM settings WHERE name = 'calendar'").fetchone()
    return Calendar.model_validate_json(row[0]) if row else None


@cache
def _work_out(code: str, first_year: int, last_year: int) -> Calendar:
    import holidays

    country, dash, wanted = code.upper().partition("-")
    if country not in holidays.list_supported_countries():
        raise NotFoundError(f"there is no calendar for {code}: give a code such as US or DE-BY")
    whole = holidays.country_holidays(country)
    regions = {fold(one): one for one in whole.subdivisions}
    region = (regions | {fold(a): one for a, one in whole.subdivisions_aliases.items()}).get(
        fold(wanted)
    )
    if dash and not region:
        known = ", ".join(whole.subdivisions) or "none"
        raise NotFoundError(f"{country} has no region {wanted}. Its regions: {known}")
    # Left to itself, the library names the days in the language of whoever runs it.
    language = "en_US" if "en_US" in whole.supported_languages else whole.default_language
    years = range(first_year, last_year + 1)
    days = holidays.country_holidays(country, region, years, expand=False, language=language)
    if not days:
        raise InvalidError(f"the calendar of {code} has no days from {first_year} on")
    return Calendar(
        code=f"{whole.country}-{region}" if region else whole.country,
        first_year=first_year,
        last_year=last_year,
        library=version("holidays"),
        days=dict(days),
    )
