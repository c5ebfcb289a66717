"""`palmgate people add` and `people set`."""

from typing import Annotated, Any

import typer

from tools.cli.options import Who, open_site
from tools.cli.outcomes import remind
from tools.cli.questions import ask_who
from tools.cli.terminal import say, show_value, warn
from tools.services import people
from tools.services.actor import Actor
from tools.services.directory import typed
from tools.site.people.records import Record
from tools.site.people.validity import show_when

DAY = "YYYY-MM-DD"
Card = Annotated[str | None, typer.Option(metavar="NUMBER", help="What a panel is sent, or none.")]
First = Annotated[
    str | None,
    typer.Option("--from", metavar="WHEN", help='The first day, "YYYY-MM-DD HH:MM", or none.'),
]
Last = Annotated[
    str | None,
    typer.Option("--until", metavar="WHEN", help='The last day, "YYYY-MM-DD HH:MM", or none.'),
]
Weekly = Annotated[str | None, typer.Option(metavar="TEXT", help="Weekly hours, always or never.")]
Groups = Annotated[
    list[str] | None, typer.Option(metavar="A,B", help="All of their groups, or none.")
]
Consent = Annotated[
    str | None,
    typer.Option(metavar=DAY, help="When they agreed to the use of their palms: today, or none."),
]
Unlock = Annotated[
    str | None, typer.Option(metavar="SECONDS", help="A longer unlock for them, or none.")
]
Staff = Annotated[
    str | None, typer.Option(metavar="TEXT", help="By which an import knows them, or none.")
]


def add_person(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Any script or punctuation.")],
    card: Card = None,
    first_day: First = None,
    last_day: Last = None,
    hours: Weekly = None,
    groups: Groups = None,
    consent: Consent = None,
    staff_number: Staff = None,
    unlock_seconds: Unlock = None,
    new: Annotated[
        bool, typer.Option("--new", help="This is another person, though the name is taken.")
    ] = False,
) -> None:
    """Add a person whose palms will be enrolled later.

    Example: palmgate people add "Ada Lovelace" --card 1234 --groups Staff --consent today
    """
    actor = open_site(context)
    changes = _changes(
        actor, card, first_day, last_day, hours, groups, consent, staff_number, unlock_seconds
    )
    person, record = people.add(actor, name, changes, namesake=new, ask=ask_who)
    say(f"Added {person}: {describe(record)}")
    _warn_if_expired(record)


def set_terms(
    context: typer.Context,
    who: Who,
    card: Card = None,
    first_day: First = None,
    last_day: Last = None,
    hours: Weekly = None,
    groups: Groups = None,
    consent: Consent = None,
    staff_number: Staff = None,
    unlock_seconds: Unlock = None,
) -> None:
    """Set a person's card, dates, hours, groups, consent, staff number or unlock time.

    Example: palmgate people set Ada --card 1234 --until 2030-06-30 --hours "Mon-Fri 8-18"
    """
    actor = open_site(context)
    changes = _changes(
        actor, card, first_day, last_day, hours, groups, consent, staff_number, unlock_seconds
    )
    if not changes:
        context.fail("Give at least one option, such as --card, --until or --groups.")
    person = people.find(actor, who)
    record = people.change(actor, person, changes)
    say(f"{person}: {describe(record)}")
    _warn_if_expired(record)
    if changes.keys() - {"consent", "staff_number"}:
        remind(actor)


def describe(record: Record) -> str:
    shown = record.shown()
    parts = ["no card" if record.card is None else f"card {record.card}"]
    labels = {"first_day": "from", "last_day": "until", "hours": "hours", "groups": "groups"}
    labels |= {"staff_number": "staff number", "consent": "consent"}
    parts += [f"{label} {show_value(shown[key])}" for key, label in labels.items() if shown[key]]
    parts += [f"unlocks for {record.unlock_seconds} s"] * bool(record.unlock_seconds)
    return ", ".join(["visitor"] * record.visitor + parts + ["has a PIN"] * record.has_pin)


def _warn_if_expired(record: Record) -> None:
    if record.last_day and record.expired:
        last = show_when(record.last_day)
        warn(f"warning: {last} is in the past, so {record.name}'s access has expired.")


def _changes(
    actor: Actor,
    card: str | None,
    first_day: str | None,
    last_day: str | None,
    hours: str | None,
    groups: list[str] | None,
    consent: str | None,
    staff_number: str | None,
    unlock_seconds: str | None,
) -> dict[str, Any]:
    given = {
        "card": card,
        "first_day": first_day,
        "last_day": last_day,
        "hours": hours,
        "groups": ",".join(groups) if groups else None,
        "consent": consent,
        "staff_number": staff_number,
        "unlock_seconds": unlock_seconds,
    }
    return typed.fields(actor, {key: text for key, text in given.items() if text is not None})
