"""The `palmgate` command, assembled."""

import io
import sqlite3
import sys
import traceback

import typer

from tools.cli import (
    access,
    demo,
    door,
    enroll,
    evaluate,
    explain,
    identify,
    init,
    options,
    people,
    train,
)
from tools.cli.terminal import warn
from tools.site.errors import SiteError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.callback()(options.choose_site)
app.command()(demo.demo)
app.command()(init.init)
app.command()(enroll.enroll)
app.command()(identify.identify)
app.add_typer(people.app, name="people")
app.command()(access.revoke)
app.command()(access.reinstate)
app.command()(access.erase)
app.command()(train.train)
app.add_typer(door.app, name="door")
app.command()(evaluate.evaluate)
app.command()(explain.explain)


def main(arguments: list[str] | None = None) -> None:
    """Any failure exits with 2, since 1 means "no match"."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's script
    try:
        app(arguments, prog_name="palmgate")
    except (SiteError, OSError) as error:
        warn(f"error: {error}")
    except sqlite3.Error as error:
        warn(f"error: the site's database cannot be used: {error}")
    except Exception:
        traceback.print_exc()
    sys.exit(options.Status.ERROR)
