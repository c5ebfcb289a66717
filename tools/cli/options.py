"""What the commands share: the site, common options and exit statuses."""

from enum import IntEnum
from pathlib import Path
from typing import Annotated

import typer

from tools.cli.terminal import warn
from tools.site.store import Store, is_private

Who = Annotated[str, typer.Argument(metavar="NAME", help="A person's name or id.")]
Cropped = Annotated[
    bool, typer.Option("--cropped", help="The images are palm crops already, of any size.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


class Status(IntEnum):
    DONE = 0
    REFUSED = 1  # someone was not matched, or not enrolled
    ERROR = 2


def choose_site(
    context: typer.Context,
    site: Annotated[
        Path,
        typer.Option(envvar="PALMGATE_SITE", metavar="DIR", help="The site's folder."),
    ] = Path(),
) -> None:
    """Enrol and identify people by their palms.

    Example: palmgate --site office identify visitor.jpg
    """
    context.obj = site.expanduser()


def open_site(context: typer.Context) -> Store:
    """The chosen site, which is closed when the command ends."""
    store = context.with_resource(Store(context.obj))
    if not is_private(store.folder):
        warn(f"Other users can open {store.folder.absolute()}: `palmgate init` on it closes it.")
    return store
