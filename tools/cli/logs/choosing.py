"""The options by which `logs`, `report` and `trial` choose events."""

from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from tools.cli.options import open_site
from tools.logs.files import of_files, zone_of
from tools.logs.search import Choice, moment
from tools.logs.source import Source
from tools.services import logs as site_logs
from tools.services.actor import Actor
from tools.services.doors import time_zone
from tools.site.doors.identity import parse_zone

Doors = Annotated[
    list[str] | None, typer.Option("--door", metavar="DOOR", help="Only this door. Repeatable.")
]
Since = Annotated[
    str | None,
    typer.Option(metavar="WHEN", help='From 2030-06-30, "2030-06-30 14:05", today, 12h or 7d.'),
]
Until = Annotated[str | None, typer.Option(metavar="WHEN", help="Up to this. A day is included.")]
Logs = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[LOG]...",
        exists=True,
        dir_okay=False,
        help="Use no site, but these: a JSON Lines export, or what `palmgate-door log` printed.",
    ),
]
Zone = Annotated[
    str | None,
    typer.Option("--time-zone", metavar="ZONE", help="Else the site's or the export's, or UTC."),
]


def choose(doors: list[str] | None, since: str | None, until: str | None, zone: ZoneInfo) -> Choice:
    return Choice(
        tuple(doors or ()),
        moment(since, zone) if since else Choice.since,
        moment(until, zone, end=True) if until else Choice.until,
    )


def open_source(
    context: typer.Context,
    logs: list[Path] | None,
    doors: list[str] | None,
    since: str | None,
    until: str | None,
    zone_name: str | None,
) -> tuple[Source, Actor | None]:
    if logs:
        zone = parse_zone(zone_name) if zone_name else zone_of(logs)
        return of_files(logs, choose(doors, since, until, zone), zone), None
    actor = open_site(context)
    zone = parse_zone(zone_name) if zone_name else time_zone(actor)
    source = site_logs.events(actor, choose(doors, since, until, zone))
    source.zone = zone
    return source, actor
