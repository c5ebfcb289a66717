"""`palmgate people` and its sub-commands."""

import json
from typing import Annotated

import typer

from tools.cli.options import Json, Who, open_site
from tools.cli.terminal import count, say, table, warn
from tools.cli.terms import describe, remind, set_terms
from tools.site import people, terms
from tools.site.frames import PalmRecord, palms_of
from tools.site.hours import show_hours
from tools.site.names import clean_name, show_id
from tools.site.people import Person
from tools.site.store import Store

app = typer.Typer()
app.command("set")(set_terms)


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
        rows = [
            (show_id(p.id), _status(p), len(palms), sum(len(one.frames) for one in palms), p.name)
            for p, palms in everyone
        ]
        table(("ID", "STATUS", "PALMS", "IMAGES", "NAME"), rows)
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
    say(f"Enrolled {person.enrolled_at}")
    say(f"At the doors: {describe(terms.of_person(store, person.id))}")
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


def _status(person: Person) -> str:
    return "revoked" if person.revoked else "active"


def _as_json(store: Store, person: Person, palms: list[PalmRecord]) -> str:
    own = terms.of_person(store, person.id)
    return json.dumps(
        {
            "id": show_id(person.id),
            "name": person.name,
            "status": _status(person),
            "enrolled_at": person.enrolled_at,
            "revoked_at": person.revoked_at,
            **own.model_dump(mode="json"),
            "hours": show_hours(own.hours),
            "palms": [
                {"number": palm.number, "images": [frame.source for frame in palm.frames]}
                for palm in palms
            ],
        }
    )
