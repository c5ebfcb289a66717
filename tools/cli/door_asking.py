"""What the commands that set doors up ask of the installer."""

import getpass
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from tools.cli.terminal import Terminal, plain
from tools.common.errors import SiteError
from tools.fleet.provision.passwords import Installer

Name = Annotated[str, typer.Argument(metavar="DOOR", help="What you call the door.")]
Settings = Annotated[
    list[str] | None,
    typer.Argument(metavar="[KEY=VALUE]...", help="Keys of its config. `default` clears one."),
]


class Prompts(Terminal, Installer):
    """Without a terminal, each password is a line of standard input."""

    def secret(self, question: str) -> str | None:
        if not sys.stdin.isatty():
            return sys.stdin.readline().rstrip("\r\n")
        try:
            return getpass.getpass(plain(question))
        except EOFError:
            return None


@contextmanager
def about(name: str) -> Iterator[None]:
    """Name the door in any error."""
    try:
        yield
    except (SiteError, OSError) as error:
        raise SiteError(f"{name}: {error}") from error
