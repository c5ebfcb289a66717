"""`palmgate init`."""

from pathlib import Path
from typing import Annotated

import typer

from tools.cli.terminal import say
from tools.site.db.store import Store
from tools.site.privacy import audit


def init(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="A new or empty folder. Default: --site.")
    ] = None,
) -> None:
    """Make a site, in a folder that only you can open.

    Example: palmgate init office
    """
    with Store(folder.expanduser() if folder else context.obj, create=True) as store:
        if store.is_new:
            audit.record(store, "init")
            say(f"Made a site in {store.folder}. Next: palmgate --site DIR enroll NAME IMAGE...")
        else:
            say(f"{store.folder} is already a site. Its people are untouched.")
