"""`palmgate enroll`."""

from pathlib import Path
from typing import Annotated

import typer

from tools.cli.options import Cropped, open_site
from tools.cli.terminal import loading
from tools.common.names import clean_name, parse_id
from tools.services import doors


def enroll(
    context: typer.Context,
    who: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="A new name, or someone's name, staff number or id."),
    ] = None,
    images: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="IMAGE", readable=False, help="One or both hands: files or folders."
        ),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="FOLDER",
            exists=True,
            file_okay=False,
            help="Enrol everyone in FOLDER: a sub-folder each, by name or staff number.",
        ),
    ] = None,
    cropped: Cropped = False,
    replace: Annotated[
        bool,
        typer.Option("--replace", help="Drop the earlier images of the hands that these show."),
    ] = False,
    replace_palm: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=2,
            metavar="1|2",
            help="Replace this palm, even if the images do not match it.",
        ),
    ] = None,
    new: Annotated[
        bool,
        typer.Option(
            "--new", help="This is another person, though the name is taken or like another."
        ),
    ] = False,
    door: Annotated[
        str | None,
        typer.Option(
            "--door",
            metavar="DOOR",
            help="Take the images at this reader. With no NAME: of everyone not yet enrolled.",
        ),
    ] = None,
    consent: Annotated[
        bool, typer.Option("--consent", help="They agree today, so do not ask.")
    ] = False,
    hands: Annotated[
        int, typer.Option(min=1, max=2, metavar="1|2", help="With --door: how many to take.")
    ] = 2,
    seconds: Annotated[
        int, typer.Option(min=1, max=300, metavar="N", help="With --door: to wait for each hand.")
    ] = 90,
) -> None:
    """Enrol a person, or add images or their other hand.

    The usual way is at a reader, which guides them through both hands and then has them try it.
    From files, three to five images of each hand work best.

    Exits with 0 if everyone was enrolled, 1 if someone was refused, and 2 on any error.

    Example: palmgate enroll "Ada Lovelace" --door front

    Example: palmgate enroll "Ada Lovelace" left1.jpg left2.jpg right1.jpg right2.jpg

    Example: palmgate enroll --from staff
    """
    if folder and (who or replace_palm or new):
        context.fail("--from takes no NAME, IMAGE, --replace-palm or --new.")
    if door is None and not folder and not images:
        context.fail("Give a NAME and at least one IMAGE, or --from FOLDER, or --door DOOR.")
    if door is not None and (folder or images or cropped):
        context.fail("--door takes no IMAGE, --from or --cropped.")
    if door is not None and who is None and (replace or replace_palm or new):
        context.fail("--replace, --replace-palm and --new need a NAME.")
    if replace + bool(replace_palm) + new > 1:
        context.fail("Give only one of --replace, --replace-palm and --new.")
    if who is not None and (new or parse_id(who) is None):
        who = clean_name(who)
    actor = open_site(context)
    reader = None if door is None else doors.find(actor, door)
    with loading():
        from tools.cli.palms.enrolling import Guide, enrol_folder, enrol_person
        from tools.services.palms.reader_enrolment import ReaderEnrolment
        from tools.site.palms.enrolment import Request
    if folder:
        raise typer.Exit(
            enrol_folder(actor, folder, cropped=cropped, replace=replace, consent=consent)
        )
    request = Request(who or "", new, replace, replace_palm)
    if reader:
        guide = Guide(ReaderEnrolment(actor, reader, seconds), hands, consent)
        raise typer.Exit(guide.everyone() if who is None else guide.person(request))
    raise typer.Exit(enrol_person(actor, request, images or [], cropped=cropped, consent=consent))
