"""`palmgate settings`."""

import json
from typing import Annotated

import typer

from tools.cli.options import Json, open_site
from tools.cli.terminal import count, say, table, warn
from tools.services import retention

PERIOD = "DAYS|forever"


def settings(
    context: typer.Context,
    keep_leavers: Annotated[
        str | None, typer.Option(metavar=PERIOD, help="After their revocation or last day.")
    ] = None,
    keep_logs: Annotated[
        str | None, typer.Option(metavar=PERIOD, help="The events pulled from doors.")
    ] = None,
    keep_audit: Annotated[
        str | None, typer.Option(metavar=PERIOD, help="The trail of administrative actions.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show or set how long the site keeps things. At first it keeps everything.

    Example: palmgate settings --keep-leavers 30 --keep-logs 90
    """
    typed = {"leavers": keep_leavers, "logs": keep_logs, "audit": keep_audit}
    wanted = {key: retention.parse_period(text) for key, text in typed.items() if text is not None}
    store = open_site(context)
    with store.writing():
        for subject, days in wanted.items():
            retention.set_period(store, subject, days)
    periods = retention.periods(store)
    if as_json:
        say(json.dumps({f"keep_{key}": days for key, days in periods.items()}))
    else:
        rows = [(f"keep-{key}", count(d, "day") if d else "forever") for key, d in periods.items()]
        table(("SETTING", "VALUE"), rows)
    if wanted and (due := retention.due(store)):
        warn(f"Due to be purged, by `sync` too: {describe(due)}. See `palmgate purge --dry-run`.")


def describe(due: retention.Due) -> str:
    entries = count(due.entries, "audit entry", "audit entries")
    return f"{count(len(due.leavers), 'leaver')}, {count(due.events, 'event')}, {entries}"
