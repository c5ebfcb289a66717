"""`palmgate holiday` and its sub-commands."""

import json
from typing import Annotated

import typer

from tools.cli.options import Json, Yes, confirm, open_site
from tools.cli.outcomes import remind
from tools.cli.terminal import count, say, table, warn
from tools.services.rules import holidays
from tools.site.doors.holidays import Holiday
from tools.site.people.validity import parse_day

app = typer.Typer(no_args_is_help=True)


@app.callback()
def holiday() -> None:
    """Days on which limited hours admit nobody, and unlock schedules rest.

    Example: palmgate holiday import DE-BY
    """


@app.command()
def add(
    context: typer.Context,
    day: Annotated[str, typer.Argument(metavar="DAY", help="YYYY-MM-DD, today or tomorrow.")],
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="What it is called.")] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DAY", help="The last day of a longer closure.")
    ] = None,
) -> None:
    """Make a day a holiday, from midnight to midnight.

    Example: palmgate holiday add 2030-12-24 "Winter break" --until 2030-12-31
    """
    actor = open_site(context)
    today = actor.today
    days = holidays.add(actor, parse_day(day, today), parse_day(until or day, today), name)
    if len(days) == 1:
        say(f"{days[0]:%A} {days[0]} is a holiday.")
    else:
        say(f"The {len(days)} days from {days[0]} to {days[-1]} are holidays.")
    remind(actor)


@app.command()
def remove(
    context: typer.Context,
    day: Annotated[
        str, typer.Argument(metavar="DAY", help="YYYY-MM-DD; or a holiday's name, for every year.")
    ],
) -> None:
    """Make a holiday a working day. It stays one when the calendar renews itself.

    Example: palmgate holiday remove 2030-10-14
    """
    actor = open_site(context)
    is_day = day.lower() in ("yesterday", "today", "tomorrow") or not any(map(str.isalpha, day))
    gone = holidays.remove(actor, parse_day(day, actor.today) if is_day else day)
    say(f"No longer a holiday: {', '.join(str(one.day) for one in gone)}.")
    remind(actor)


@app.command("list")
def list_holidays(
    context: typer.Context,
    year: Annotated[int | None, typer.Option(metavar="YYYY", help="Those of this year.")] = None,
    as_json: Json = False,
) -> None:
    """List the holidays added by hand, and the calendar's for the next twelve months.

    Example: palmgate holiday list --year 2031
    """
    found = holidays.listing(actor := open_site(context), year)
    if as_json:
        for one in found:
            say(json.dumps({"day": str(one.day), "name": one.name, "calendar": one.calendar}))
        return
    _show(found)
    if calendar := holidays.calendar(actor):
        say(f"The calendar {calendar.code} runs to {calendar.last_year}, and renews itself.")


@app.command("import")
def import_calendar(
    context: typer.Context,
    code: Annotated[
        str, typer.Argument(metavar="COUNTRY[-REGION]", help="Such as US or DE-BY; or none.")
    ],
    yes: Yes = False,
) -> None:
    """Follow a country's public holidays, year after year. It shows them, and then asks.

    Example: palmgate holiday import GB-ENG
    """
    actor = open_site(context)
    if code.strip().lower() == "none":
        confirm("Follow no calendar any more", "nothing was changed", yes)
        holidays.take(actor, None)
        say("The site follows no calendar. Holidays added by hand stay.")
        remind(actor)
        return
    preview = holidays.preview(actor, code)
    calendar = preview.calendar
    _show(preview.coming)
    if preview.regions and "-" not in calendar.code:
        regions = ", ".join(preview.regions)
        warn(f"A region may have more, as in {calendar.code}-{min(preview.regions)}: {regions}.")
    if old := preview.replaces:
        removed = ", and brings back the holidays removed from it" * bool(old.left_out)
        warn(f"This replaces the calendar {old.code}{removed}.")
    confirm("Take these holidays, and those of the years to come", "nothing was imported", yes)
    holidays.take(actor, calendar)
    taken = count(len(calendar.holidays), "holiday")
    say(f"Took {taken} of {calendar.code}, up to {calendar.last_year}. The calendar renews itself.")
    remind(actor)


def _show(found: list[Holiday]) -> None:
    if found:
        rows = [(f"{one.day} {one.day:%a}", one.calendar or "by hand", one.name) for one in found]
        table(("DAY", "FROM", "NAME"), rows)
    else:
        say("There are no holidays.")
