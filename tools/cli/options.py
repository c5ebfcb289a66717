"""What the commands share: the site, common options and exit statuses."""

import getpass
import sys
from enum import IntEnum
from pathlib import Path
from typing import Annotated

import typer

from tools.cli.terminal import Terminal, plain, say, warn
from tools.common.errors import SiteError
from tools.services import actor as sites
from tools.services.actor import Actor

Who = Annotated[str, typer.Argument(metavar="NAME", help="A person's name, staff number or id.")]
DoorName = Annotated[str, typer.Argument(metavar="DOOR", help="What you call the door.")]
DoorNames = Annotated[
    list[str] | None, typer.Argument(metavar="[DOOR]...", help="Only these. Default: all.")
]
Cropped = Annotated[
    bool, typer.Option("--cropped", help="The images are palm crops already, of any size.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


class Status(IntEnum):
    DONE = 0
    REFUSED = 1  # someone was not matched, or not enrolled
    ERROR = 2


def _version(asked: bool) -> None:
    if asked:
        from device.version import VERSION  # looking it up would slow every other command

        say(f"palmgate {VERSION}")
        raise typer.Exit


def choose_site(
    context: typer.Context,
    site: Annotated[
        Path,
        typer.Option(envvar="PALMGATE_SITE", metavar="DIR", help="The site's folder."),
    ] = Path(),
    _: Annotated[
        bool,
        typer.Option("--version", callback=_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Enrol and identify people by their palms.

    Example: palmgate --site office identify visitor.jpg
    """
    context.obj = site.expanduser()


def open_site(context: typer.Context, *, urgent: bool = False) -> Actor:
    """The chosen site, which is closed when the command ends."""
    opening = sites.open_site(context.obj, operator(), Terminal(), urgent=urgent)
    actor = context.with_resource(opening)
    if not actor.site_is_private:
        warn(f"Other users can open {context.obj.absolute()}: `palmgate init` on it closes it.")
    return actor


def operator() -> str:
    """Whom the audit trail names."""
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):  # an account without a name, as in a container
        return "unknown"


def confirm(question: str, otherwise: str, yes: bool) -> None:
    """Go on only with --yes, or with a yes typed at a terminal."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise SiteError(f"{otherwise}: add --yes to go ahead")
    if not typer.confirm(plain(question), err=True):
        raise typer.Exit(Status.REFUSED)
