"""`palmgate people` and its sub-commands."""

import json
from pathlib import Path
from typing import Annotated

import typer

from tools.cli.options import Json, Who, open_site
from tools.cli.outcomes import remind
from tools.cli.people.merge import merge_people
from tools.cli.people.roster import export_people, import_people
from tools.cli.people.terms import add_person, describe, set_terms
from tools.cli.rules.visitor import pin
from tools.cli.terminal import count, loading, say, show_value, table, warn
from tools.common.names import clean_name
from tools.services import people
from tools.services.actor import Actor
from tools.services.doors import local_time
from tools.services.people import Profile
from tools.services.subject_export import export_subject

Group = Annotated[
    str | None, typer.Option("--group", metavar="GROUP", help="List only those in this group.")
]

app = typer.Typer()
app.command("add")(add_person)
app.command("set")(set_terms)
app.command("merge")(merge_people)
app.command("pin")(pin)
app.command("import")(import_people)
app.command("export")(export_people)


@app.callback(invoke_without_command=True)
def default(context: typer.Context, group: Group = None, as_json: Json = False) -> None:
    """List, show and change people. By itself, it lists them.

    Example: palmgate people --json
    """
    context.meta["json"] = as_json
    context.meta["group"] = group
    if context.invoked_subcommand is None:
        list_people(context)
    elif group is not None and context.invoked_subcommand != "list":
        context.fail("--group only chooses whom to list.")


@app.command("list")
def list_people(
    context: typer.Context,
    text: Annotated[
        str | None,
        typer.Argument(metavar="[TEXT]", help="Part of a name, a staff number or an id."),
    ] = None,
    group: Group = None,
    as_json: Json = False,
) -> None:
    """List everyone, revoked people too, or only those who fit.

    Example: palmgate people list --json

    Example: palmgate people list muller --group Staff
    """
    group = context.meta["group"] if group is None else group
    everyone = people.everyone(open_site(context), text=text, group=group)
    if as_json or context.meta["json"]:
        for profile in everyone:
            say(_as_json(profile))
    elif everyone:
        header = "ID", "STATUS", "PALMS", "IMAGES", "CARD", "CONSENT", "GROUPS", "NAME"
        table(header, [_row(profile) for profile in everyone])
    else:
        say("Nobody is enrolled." if text is None and group is None else "Nobody fits.")


@app.command()
def show(context: typer.Context, who: Who, as_json: Json = False) -> None:
    """Show one person, and the images behind each of their palms.

    Example: palmgate people show "Ada Lovelace"
    """
    actor = open_site(context)
    profile = people.profile(actor, person := people.find_roughly(actor, who))
    if as_json or context.meta["json"]:
        say(_as_json(profile))
        return
    say(str(person))
    say(f"Added {local_time(actor, person.enrolled_at)}")
    say(f"Record: {describe(profile.record)}")
    say(f"Doors: {show_value(profile.doors)}")
    if unsure := people.may_still_admit(actor, person):
        say(f"May still be admitted at: {', '.join(unsure)}. See `palmgate status`.")
    if not person.consent:
        say("No consent is recorded.")
    if not profile.palms:
        say("No palm is enrolled yet.")
    if person.revoked_at:
        say(f"Revoked {local_time(actor, person.revoked_at)}")
    if profile.palms:
        _show_palms(actor, profile)


@app.command()
def rename(
    context: typer.Context,
    who: Who,
    name: Annotated[str, typer.Argument(metavar="NEW_NAME", help="Any script or punctuation.")],
) -> None:
    """Change a person's name. Their id and palms stay.

    Example: palmgate people rename "Ada Byron" "Ada Lovelace"
    """
    actor = open_site(context)
    namesakes = len(people.rename(actor, person := people.find(actor, who), name))
    say(f"Renamed {person} to {clean_name(name)}.")
    if namesakes > 1:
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
    actor = open_site(context)
    people.remove_palm(actor, person := people.find(actor, who), number)
    say(f"Removed palm {number} of {person}.")
    remind(actor)


@app.command()
def data(
    context: typer.Context,
    who: Who,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new zip file.")],
) -> None:
    """Export all that the site holds about one person: record, images, events and audit trail.

    Example: palmgate people data "Ada Lovelace" ada.zip
    """
    actor = open_site(context)
    person = people.find(actor, who)
    images, events = export_subject(actor, person, file)
    say(f"Wrote {person} to {file}: {count(images, 'image')}, {count(events, 'event')}.")
    warn("The file is not encrypted: hand it over safely, and then delete it.")


def _show_palms(actor: Actor, profile: Profile) -> None:
    with loading():
        from tools.services.palms.guidance import sides_of
    sides = sides_of(actor, profile.person)
    for palm in profile.palms:
        hand = f", {side} hand" if (side := sides.get(palm.number)) else ""
        say(f"Palm {palm.number}: {count(len(palm.frames), 'image')}{hand}")
        for frame in palm.frames:
            damaged = "  (damaged)" if frame.damaged else ""
            say(f"  {local_time(actor, frame.added_at)}  {frame.source}{damaged}")


def _row(profile: Profile) -> tuple[object, ...]:
    one, palms = profile.listing, profile.palms
    more = (show_value(one[key]) for key in ("card", "consent", "groups", "name"))
    return one["id"], one["status"], len(palms), sum(len(palm.frames) for palm in palms), *more


def _as_json(profile: Profile) -> str:
    palms = [
        {"number": p.number, "images": [one.source for one in p.frames]} for p in profile.palms
    ]
    return json.dumps(profile.listing | {"palms": palms})
