"""`palmgate explain`."""

from pathlib import Path
from typing import Annotated

import typer

from tools.cli.options import Cropped, Status, open_site
from tools.cli.terminal import Terminal, loading, plain, say, warn
from tools.common.images import ImageError, read_image
from tools.site.db.store import DATABASE
from tools.site.privacy import copies

FORMATS = (".png", ".jpg", ".jpeg", ".pdf", ".svg")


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
    store = open_site(context) if context.obj != Path() or Path(DATABASE).is_file() else None
    with loading():
        from tools.reports.explain.explanation import examine, verdict, why
        from tools.reports.explain.picture import save_picture
        from tools.site.palms.search import Search
    explanation = examine(pixels, cropped, Search(store, Terminal()) if store else None)
    save_picture(explanation, plain(image.name), output)
    if store:
        copies.record(store, "explanation", output)
    for line in (f"{image}: {verdict(explanation)}", *why(explanation)):
        say(line)
    warn(f"Wrote {output}")
