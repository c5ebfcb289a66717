"""The log with its filters and its export, and the field report."""

from typing import Annotated, Any, TypeVar

from fastapi import Query
from starlette.responses import Response

from tools.common.errors import InvalidError, NotFoundError, SiteError
from tools.services import doors
from tools.services.history import browsing, downloads
from tools.services.history.downloads import Export
from tools.web import may
from tools.web.api import log as api
from tools.web.core.jobs import Job
from tools.web.core.problems import problem_of
from tools.web.core.routing import page_router
from tools.web.core.visit import Visit

router = page_router()
Result = TypeVar("Result")
ROWS = 50
BRIEF = 2  # seconds that a page waits for a report or an export before it shows the progress
MOST_FINDINGS = 50


@router.get("/log")
def log_page(visit: may.Read, filters: api.ChosenFilters, before: str = "") -> Response:
    actor, page, status = visit.actor, None, 200
    try:
        page = browsing.page(actor, filters.choice(actor), ROWS, before)
    except SiteError as error:  # the filters are shown again as they were typed
        status = _tell(visit, error)
    return visit.page(
        "log/log.html",
        status,
        page=page,
        filters=filters,
        is_filtered=filters != api.Filters(),
        before=before,
        doors=browsing.logged_doors(actor),
        gaps=browsing.gap_count(actor),
    )


@router.get("/log/export")
def start_export(
    visit: may.Read,
    filters: api.ChosenFilters,
    form: Annotated[api.Format, Query(alias="format")] = "csv",
    names: bool = False,
) -> Response:
    choice = filters.choice(visit.actor)
    job = visit.start_job(
        "Exporting the log",
        lambda actor: Export(actor, choice, as_csv=form == "csv", named=names),
        then="/log/export/{job}",
    )
    if _is_done_soon(job) and not job.result.flaws:
        return api.send_export(job.result)
    return visit.watch(job)


@router.get("/log/export/{job_id}")
def export_page(visit: may.Read, job_id: str) -> Response:
    return visit.page("log/export.html", export=_result(visit, job_id, Export), job_id=job_id)


@router.get("/log/export/{job_id}/file")
def export_file(visit: may.Read, job_id: str) -> Response:
    return api.send_export(_result(visit, job_id, Export))


@router.get("/report")
def start_report(visit: may.Read, period: api.ChosenPeriod) -> Response:
    if not visit.request.query_params:
        period = api.Period(since=str(visit.actor.today - downloads.USUAL_PERIOD))
    try:
        choice = period.choice(visit.actor)
    except (InvalidError, NotFoundError) as error:
        return _report_page(visit, period, None, None, _tell(visit, error))
    job = visit.start_job(
        "Making the field report",
        lambda actor: (period, downloads.report(actor, choice)),
        then="/report/{job}",
    )
    return report_page(visit, job.id) if _is_done_soon(job) else visit.watch(job)


@router.get("/report/{job_id}")
def report_page(visit: may.Read, job_id: str) -> Response:
    period, figures = _result(visit, job_id, tuple)
    return _report_page(visit, period, figures, job_id)


@router.get("/report/{job_id}/file")
def report_file(visit: may.Read, job_id: str) -> Response:
    return api.send_report(visit.actor, _result(visit, job_id, tuple)[1])


def _report_page(
    visit: Visit,
    period: api.Period,
    figures: dict[str, Any] | None,
    job_id: str | None,
    status: int = 200,
) -> Response:
    return visit.page(
        "log/report.html",
        status,
        period=period,
        report=figures,
        job_id=job_id,
        doors=browsing.logged_doors(visit.actor),
        door_ids={door.name: door.id for door in doors.every_door(visit.actor)},
        most_findings=MOST_FINDINGS,
        security=downloads.SECURITY,
        state_of=downloads.state_of,
        w=downloads.words,
        plain=browsing.without_commands,
    )


def _tell(visit: Visit, error: SiteError) -> int:
    problem = problem_of(error)
    visit.tell(problem.for_page())
    return problem.status


def _is_done_soon(job: Job) -> bool:
    return job.finished.wait(BRIEF) and job.state == "done"


def _result(visit: Visit, job_id: str, kind: type[Result]) -> Result:
    if not isinstance(result := visit.job(job_id).result, kind):
        raise NotFoundError("that work has no such result: start it again")
    return result
