"""`palmgate identify`, `explain` and `train`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tools.cli.options import Cropped, Json, Status, open_site
from tools.cli.terminal import loading, plain, say, warn
from tools.common.errors import SiteError
from tools.common.images import ImageError, is_clutter, read_image
from tools.services.actor import is_site

if TYPE_CHECKING:
    from tools.services.palms.recognition import Identification


FORMATS = (".png", ".jpg", ".jpeg", ".pdf", ".svg")
STATUS = {
    "match": Status.DONE,
    "no_match": Status.REFUSED,
    "retry": Status.REFUSED,
    "error": Status.ERROR,
}


def identify(
    context: typer.Context,
    images: Annotated[list[str], typer.Argument(metavar="IMAGE", help="Images of one hand each.")],
    cropped: Cropped = False,
    as_json: Json = False,
) -> None:
    """Say whose palm each image shows.

    Exits with 0 if all matched, 1 if some did not, and 2 on any error.

    Example: palmgate identify --json visitor.jpg
    """
    actor = open_site(context)
    images = [image for image in images if not is_clutter(Path(image))]
    if not images:
        raise SiteError("no images were given, only files that systems leave in folders")
    with loading():
        from tools.services.palms import recognition
    status = Status.DONE
    for line in recognition.identify(actor, images, cropped=cropped):
        listed = {key: value for key, value in asdict(line).items() if key != "revoked"}
        try:
            say(json.dumps(listed) if as_json else f"{line.image}: {_in_words(line)}")
        except BrokenPipeError:  # left to typer it would exit with 1, which means "no match"
            raise typer.Exit(Status.ERROR) from None
        status = max(status, STATUS[line.decision])
    raise typer.Exit(status)


def explain(
    context: typer.Context,
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="An image of one hand.")],
    cropped: Cropped = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            dir_okay=False,
            help="A PNG, JPEG, PDF or SVG file. Default: IMAGE-explained.png, in this folder.",
        ),
    ] = None,
) -> None:
    """Draw each step from an image to its features and, with a site, to the decision.

    Example: palmgate --site office explain visitor.jpg
    """
    try:
        pixels = read_image(image)
    except ImageError as error:
        warn(f"error: {image}: {error}")
        raise typer.Exit(Status.ERROR) from None
    output = output.expanduser() if output else Path(f"{image.stem}-explained.png")
    if output.suffix.lower() not in FORMATS:
        context.fail(f"--output must end in one of {', '.join(FORMATS)}.")
    if output.exists() and output.samefile(image):
        context.fail("--output is the image itself: name another file.")
    # The current folder need not be a site, but a site that is named must be there.
    actor = open_site(context) if context.obj != Path() or is_site(Path()) else None
    with loading():
        from tools.reports.explain.explanation import verdict, why
        from tools.services.palms import recognition
    explanation = recognition.explain(actor, pixels, plain(image.name), output, cropped=cropped)
    for line in (f"{image}: {verdict(explanation)}", *why(explanation)):
        say(line)
    if not actor:
        warn("Name a site with --site to see whose it is, and why.")
    warn(f"Wrote {output}")


def train(context: typer.Context, as_json: Json = False) -> None:
    """Adapt the model to this site, and name suspected duplicates.

    It is optional, and keeps the default model unless the new one does no worse.

    Example: palmgate train
    """
    actor = open_site(context)
    with loading():
        from tools.services.palms import recognition
    result = recognition.train(actor)
    if as_json:
        say(json.dumps({"duplicates": result.duplicates, "summary": result.summary}))
        return
    for one, other in result.duplicates:
        say(f"Suspected duplicate, left out of the fit: {one} and {other}")
    for line in result.summary.splitlines():
        say(line)


def _in_words(line: "Identification") -> str:
    if line.reason:
        return f"{line.decision}: {line.reason}"
    if line.person:
        return f"match: {line.person} (score {line.score:.1f})"
    if line.revoked:
        return f"no match: {line.candidate} is revoked"
    return "no match" if line.score is None else f"no match (score {line.score:.1f})"
