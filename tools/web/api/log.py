"""The doors' events, their export, and the field report."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from fastapi import Depends, Query
from starlette.responses import HTMLResponse, Response, StreamingResponse

from tools.services.actor import Actor
from tools.services.history import browsing, downloads
from tools.services.history.browsing import Choice, LogPage
from tools.web import may
from tools.web.core.routing import api_router

router = api_router("Log")
WHEN = "A day, a time such as 2030-06-30T14:05, or how long ago, such as 12h or 7d."
Format = Literal["csv", "jsonl"]


@dataclass(frozen=True)
class Period:
    """Which doors, and when."""

    door: tuple[str, ...] = ()
    since: str = ""
    until: str = ""

    def choice(self, actor: Actor) -> Choice:
        return browsing.choose(actor, self.door, self.since, self.until)


@dataclass(frozen=True)
class Filters:
    period: Period = field(default_factory=Period)
    person: str = ""
    kind: str = ""
    decision: str = ""

    def choice(self, actor: Actor) -> Choice:
        choice = self.period.choice(actor)
        return browsing.narrow(actor, choice, self.person, self.kind, self.decision)


async def _period(
    door: Annotated[list[str], Query(default_factory=list, max_length=500)],
    since: Annotated[str, Query(description=WHEN)] = "",
    until: Annotated[str, Query(description="As `since`. A day is included.")] = "",
) -> Period:
    return Period(tuple(filter(None, door)), since, until)


ChosenPeriod = Annotated[Period, Depends(_period)]


async def _filters(
    period: ChosenPeriod,
    person: Annotated[str, Query(description="An id, a name or a staff number.")] = "",
    kind: Annotated[str, Query(description="Such as presentation, fault or forced_open.")] = "",
    decision: Annotated[str, Query(description="Such as granted, refused or retry.")] = "",
) -> Filters:
    return Filters(period, person.strip(), kind, decision)


ChosenFilters = Annotated[Filters, Depends(_filters)]


def send_export(export: downloads.Export) -> Response:
    headers = _attachment(export.name) | {"Content-Length": str(export.size)}
    return StreamingResponse(export.chunks(), media_type=export.media_type, headers=headers)


def send_report(actor: Actor, figures: dict[str, Any]) -> Response:
    headers = _attachment(f"palmgate-report-{actor.today}.html")
    return HTMLResponse(downloads.report_page(actor, figures), headers=headers)


def _attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


@router.get("/events")
def list_events(
    visit: may.Read,
    filters: ChosenFilters,
    before: Annotated[str, Query(description="The `older` of the page before.")] = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> LogPage:
    """Newest first. Events that arrive meanwhile do not shift the pages."""
    return browsing.page(visit.actor, filters.choice(visit.actor), limit, before)


@router.get(
    "/events/export",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}, "application/jsonl": {}}}},
)
def export_events(
    visit: may.Read,
    filters: ChosenFilters,
    form: Annotated[Format, Query(alias="format")] = "csv",
    names: Annotated[bool, Query(description="Add names and staff numbers.")] = False,
) -> Response:
    choice = filters.choice(visit.actor)
    return send_export(downloads.Export(visit.actor, choice, as_csv=form == "csv", named=names))


@router.get("/report")
def field_report(visit: may.Read, period: ChosenPeriod) -> dict[str, Any]:
    """A plain `verdict`, the findings and the figures. A million events take about 30 s."""
    return downloads.report(visit.actor, period.choice(visit.actor))


@router.get("/report/page", response_class=HTMLResponse)
def field_report_page(visit: may.Read, period: ChosenPeriod) -> Response:
    """The report with its charts, as one file."""
    return send_report(visit.actor, field_report(visit, period))
