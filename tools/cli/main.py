"""The `palmgate` command, assembled."""

import atexit
import gc
import io
import sqlite3
import sys
import traceback
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from tools.cli import options
from tools.cli.terminal import warn, why
from tools.common.collector import no_collection
from tools.common.errors import SiteError, is_corruption

# Each command's module in this package, and its function or group there.
COMMANDS = {
    "demo": "palms.demo.demo",
    "init": "site.init",
    "settings": "privacy.settings",
    "serve": "console.serve.serve",
    "account": "console.accounts.app",
    "token": "console.tokens.app",
    "door": "doors.door.app",
    "people": "people.people.app",
    "group": "people.group.app",
    "visitor": "rules.visitor.app",
    "holiday": "rules.holiday.app",
    "why": "rules.why.why",
    "enroll": "palms.enroll.enroll",
    "identify": "palms.identify.identify",
    "train": "palms.identify.train",
    "push": "doors.sync.push",
    "sync": "doors.sync.sync",
    "status": "doors.status.status",
    "stick": "doors.sync.app",
    "revoke": "people.access.revoke",
    "reinstate": "people.access.reinstate",
    "erase": "privacy.erase",
    "logs": "logs.logs.app",
    "report": "logs.reports.report",
    "trial": "logs.reports.app",
    "audit": "privacy.audit",
    "purge": "privacy.purge",
    "check": "site.check",
    "backup": "site.backup",
    "restore": "site.restore",
    "rekey": "doors.rekey.rekey",
    "evaluate": "palms.evaluate.evaluate",
    "explain": "palms.identify.explain",
}
SPELLINGS = {"enrol": "enroll"}
STYLE: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
}


class OnDemand(TyperGroup):
    """Imports only the command that is run: a revocation should not wait for the kernels."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if (cmd_name := SPELLINGS.get(cmd_name, cmd_name)) not in COMMANDS:
            return None
        module, name = COMMANDS[cmd_name].rsplit(".", 1)
        with no_collection():
            found = getattr(import_module(f"tools.cli.{module}"), name)
        holder = typer.Typer(**STYLE)
        if isinstance(found, typer.Typer):
            holder.add_typer(found, name=cmd_name)
        else:
            holder.command(cmd_name)(found)
        return typer.main.get_group(holder).commands[cmd_name]


app = typer.Typer(
    cls=OnDemand,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    **STYLE,
)
app.callback()(options.choose_site)


def main(arguments: list[str] | None = None) -> None:
    """Any failure exits with 2, since 1 means "no match"."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's script
    atexit.register(gc.freeze)  # Python's last collections would outlast many a command
    try:
        app(arguments, prog_name="palmgate")
    except (SiteError, OSError) as error:
        warn(f"error: {why(error)}")
    except sqlite3.Error as error:
        hint = ". `palmgate check` finds the damage" if is_corruption(error) else ""
        warn(f"error: the site's database cannot be used: {error}{hint}")
    except Exception:
        traceback.print_exc()
    sys.exit(options.Status.ERROR)
