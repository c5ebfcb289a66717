"""What the commands share: the site, common options and exit statuses."""

import sys
from enum import IntEnum
from pathlib import Path
from typing import Annotated

import typer

from tools.cli.terminal import plain, warn
from tools.common.errors import SiteError
from tools.site.db.store import Store, is_private

Who = Annotated[str, typer.Argument(metavar="NAME", help="A person's name or id.")]
Cropped = Annotated[
    bool, typer.Option("--cropped", help="The images are palm crops already, of any size.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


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


def confirm(question: str, otherwise: str, yes: bool) -> None:
    """Go on only with --yes, or with a yes typed at a terminal."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise SiteError(f"{otherwise}: add --yes to go ahead")
    if not typer.confirm(plain(question), err=True):
        raise typer.Exit(Status.REFUSED)
