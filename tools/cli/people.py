"""`palmgate people` and its sub-commands."""

import json
from pathlib import Path
from typing import Annotated

import typer

from tools.cli.options import Json, Who, open_site
from tools.cli.people_csv import export_people, import_people
from tools.cli.terminal import count, say, show_value, table, warn
from tools.cli.terms import add_person, describe, remind, set_terms
from tools.common.names import clean_name
from tools.services.subject_export import export_subject
from tools.site.db.store import Store
from tools.site.palms.frames import PalmRecord, palms_of
from tools.site.people import admission, people, records
from tools.site.people.people import Person

app = typer.Typer()
app.command("add")(add_person)
app.command("set")(set_terms)
app.command("import")(import_people)
app.command("export")(export_people)


@app.callback(invoke_without_command=True)
def default(context: typer.Context, as_json: Json = False) -> None:
    """List, show and change people. By itself, it lists them.

    Example: palmgate people --json
    """
    context.meta["json"] = as_json
    if context.invoked_subcommand is None:
        list_people(context)


@app.command("list")
def list_people(context: typer.Context, as_json: Json = False) -> None:
    """List everyone, revoked people too.

    Example: palmgate people list --json
    """
    store = open_site(context)
    everyone = [(person, palms_of(store, person.id)) for person in people.everyone(store)]
    if as_json or context.meta["json"]:
        for person, palms in everyone:
            say(_as_json(store, person, palms))
    elif everyone:
        rows = []
        for person, palms in everyone:
            one, images = records.listing(store, person), sum(len(p.frames) for p in palms)
            more = (show_value(one[key]) for key in ("card", "consent", "groups"))
            rows.append((one["id"], one["status"], len(palms), images, *more, person.name))
        table(("ID", "STATUS", "PALMS", "IMAGES", "CARD", "CONSENT", "GROUPS", "NAME"), rows)
    else:
        say("Nobody is enrolled.")


@app.command()
def show(context: typer.Context, who: Who, as_json: Json = False) -> None:
    """Show one person, and the images behind each of their palms.

    Example: palmgate people show "Ada Lovelace"
    """
    store = open_site(context)
    person = people.find(store, who)
    palms = palms_of(store, person.id)
    if as_json or context.meta["json"]:
        say(_as_json(store, person, palms))
        return
    say(str(person))
    say(f"Added {person.enrolled_at}")
    say(f"Record: {describe(records.of_person(store, person))}")
    say(f"Doors: {show_value(_doors(store, person))}")
    if not person.consent:
        say("No consent is recorded.")
    if not palms:
        say("No palm is enrolled yet.")
    if person.revoked:
        say(f"Revoked {person.revoked_at}")
    for palm in palms:
        say(f"Palm {palm.number}: {count(len(palm.frames), 'image')}")
        for frame in palm.frames:
            say(f"  {frame.added_at}  {frame.source}")


@app.command()
def rename(
    context: typer.Context,
    who: Who,
    name: Annotated[str, typer.Argument(metavar="NEW_NAME", help="Any script or punctuation.")],
) -> None:
    """Change a person's name. Their id and palms stay.

    Example: palmgate people rename "Ada Byron" "Ada Lovelace"
    """
    store = open_site(context)
    say(f"Renamed {people.rename(store, who, name)} to {clean_name(name)}.")
    if (namesakes := len(people.named(store, name))) > 1:
        warn(f"{namesakes} people now have this name: commands will need their ids.")


@app.command("remove-palm")
def remove_palm(
    context: typer.Context,
    who: Who,
    number: Annotated[int, typer.Argument(metavar="1|2", help="As `people show` numbers them.")],
) -> None:
    """Delete one of a person's two palms, with its images.

    Example: palmgate people remove-palm "Ada Lovelace" 2
    """
    store = open_site(context)
    say(f"Removed palm {number} of {people.remove_palm(store, who, number)}.")
    remind(store)


@app.command()
def data(
    context: typer.Context,
    who: Who,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new zip file.")],
) -> None:
    """Export all that the site holds about one person: record, images, events and audit trail.

    Example: palmgate people data "Ada Lovelace" ada.zip
    """
    store = open_site(context)
    person = people.find(store, who)
    images, events = export_subject(store, person, file)
    say(f"Wrote {person} to {file}: {count(images, 'image')}, {count(events, 'event')}.")
    warn("The file is not encrypted: hand it over safely, and then delete it.")


def _doors(store: Store, person: Person) -> list[str]:
    return [] if person.revoked else list(admission.doors_of(store, person.id).values())


def _as_json(store: Store, person: Person, palms: list[PalmRecord]) -> str:
    shown = [{"number": p.number, "images": [frame.source for frame in p.frames]} for p in palms]
    more = {"doors": _doors(store, person), "palms": shown}
    return json.dumps(records.listing(store, person) | more)
