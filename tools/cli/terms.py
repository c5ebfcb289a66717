"""`palmgate people set`."""

from datetime import date
from typing import Annotated, Any

import typer

from device.formats.members import LARGEST_CARD, Terms
from tools.cli.options import Who, open_site
from tools.cli.terminal import say, warn
from tools.fleet.doors import every_door
from tools.site import people, terms
from tools.site.errors import SiteError
from tools.site.hours import parse_hours, show_hours
from tools.site.store import Store


def set_terms(
    context: typer.Context,
    who: Who,
    card: Annotated[
        str | None, typer.Option(metavar="NUMBER", help="What a panel is sent, or none.")
    ] = None,
    first_day: Annotated[
        str | None, typer.Option("--from", metavar="YYYY-MM-DD", help="The first day, or none.")
    ] = None,
    last_day: Annotated[
        str | None, typer.Option("--until", metavar="YYYY-MM-DD", help="The last day, or none.")
    ] = None,
    hours: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Weekly hours, always or never.")
    ] = None,
) -> None:
    """Set a person's card number, dates of validity and weekly hours. The rest stays.

    Example: palmgate people set Ada --card 1234 --until 2030-06-30 --hours "Mon-Fri 8-18"
    """
    typed = (
        ("card", card, _card),
        ("first_day", first_day, _day),
        ("last_day", last_day, _day),
        ("hours", hours, parse_hours),
    )
    changes: dict[str, Any] = {key: read(text) for key, text, read in typed if text is not None}
    if not changes:
        context.fail("Give at least one of --card, --from, --until and --hours.")
    store = open_site(context)
    person = people.find(store, who)
    say(f"{person}: {describe(terms.change(store, person.id, **changes))}")
    remind(store)


def describe(terms: Terms) -> str:
    parts = ["no card" if terms.card is None else f"card {terms.card}"]
    parts += [f"from {terms.first_day}"] if terms.first_day else []
    parts += [f"until {terms.last_day}"] if terms.last_day else []
    return ", ".join([*parts, f"hours {show_hours(terms.hours)}"])


def remind(store: Store) -> None:
    if names := ", ".join(door.name for door in every_door(store)):
        warn(f"These doors go on as before until each has a new `palmgate door gallery`: {names}")


def _card(text: str) -> int | None:
    if (text := text.strip().lower()) == "none":
        return None
    if not text.isdecimal() or len(text) > 30 or int(text) > LARGEST_CARD:
        raise SiteError(f"{text} is not a card number: give its digits, without the facility code")
    return int(text)


def _day(text: str) -> date | None:
    try:
        return None if text.strip().lower() == "none" else date.fromisoformat(text.strip())
    except ValueError:
        raise SiteError(f"{text} is not a date: write YYYY-MM-DD, or none") from None
