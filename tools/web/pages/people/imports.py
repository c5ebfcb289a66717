"""Importing a spreadsheet, with its questions and its preview."""

from typing import Annotated, Any, Literal

from fastapi import Depends, Form, UploadFile
from starlette.requests import Request
from starlette.responses import Response

from tools.common.errors import NotFoundError
from tools.services.directory.drafts import Answers, Reading
from tools.web import may
from tools.web.api.people import imports as api
from tools.web.core.routing import page_router
from tools.web.core.shapes import Paging

router = page_router()
# A field such as "column:Dept" answers one question. Any other is one of the options.
TOPICS = {"column": "columns", "status": "statuses", "person": "rows"}
TEXTS = ("dates", "encoding", "sheet")
SWITCHES = ("rename", "trust_names", "revoke_missing", "leavers_only")


async def _sent(request: Request) -> dict[str, str]:
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


def _answers(sent: dict[str, str]) -> api.ImportAnswers:
    given: dict[str, Any] = {key: sent[key] or None for key in TEXTS if key in sent}
    given |= {key: sent[key] for key in SWITCHES if key in sent}
    for name, value in sent.items():
        topic, _, subject = name.partition(":")
        if topic in TOPICS and value:
            given.setdefault(TOPICS[topic], {})[subject] = None if value == "new" else value
    if heading := sent.get("name_heading", "").strip():
        given.setdefault("columns", {})[heading] = "name"
    return api.ImportAnswers(**given)


def _remedies(reading: Reading) -> set[str]:
    """What would help with the file and its bad rows. The page offers only those options."""
    bad = reading.preview.plan.having("error") if reading.preview else []
    notices = [*filter(None, [reading.obstacle]), *(note for row in bad for note in row.notes)]
    return {one.remedy.name.lower() for one in notices if one.remedy}


@router.get("/import")
def upload_page(visit: may.ChangePeople) -> Response:
    return visit.page("people/import/upload.html")


@router.post("/import", max_body_size=api.LARGEST_FILE)
def upload(visit: may.ChangePeople, file: UploadFile) -> Response:
    return visit.watch(api.start_reading(visit, file, "/import/{job}"))


@router.get("/import/done/{job_id}")
def done_page(visit: may.ChangePeople, job_id: str) -> Response:
    if not isinstance(imported := visit.job(job_id).result, api.Imported):
        raise NotFoundError("that is no finished import")
    return visit.page("people/import/done.html", imported=imported)


@router.get("/import/{import_id}")
def preview_page(
    visit: may.ChangePeople,
    import_id: str,
    paging: Paging,
    show: api.Action | Literal["missing"] | None = None,
) -> Response:
    draft = api.draft_of(visit, import_id)
    summary = api.ImportOut.of(draft, reading := draft.reading)
    order: tuple[api.Action, ...] = ("error", "change", "add", "skip", "same")
    show = show or next((action for action in order if summary.rows.get(action)), "same")
    return visit.page(
        "people/import/preview.html",
        path=f"/import/{import_id}",
        summary=summary,
        answers=reading.answers,
        sheet=reading.preview and reading.preview.sheet,
        remedies=_remedies(reading),
        show=show,
        page=api.list_missing(visit, import_id, paging)
        if show == "missing"
        else api.list_rows(visit, import_id, paging, show),
    )


@router.post("/import/{import_id}/answers")
def answer(
    visit: may.ChangePeople, import_id: str, sent: Annotated[dict[str, str], Depends(_sent)]
) -> Response:
    draft = api.draft_of(visit, import_id)
    answers = _answers(sent).added_to(Answers() if "afresh" in sent else draft.reading.answers)
    return visit.watch(api.start_answering(visit, draft, answers, f"/import/{import_id}"))


@router.post("/import/{import_id}/apply")
def apply(visit: may.ChangePeople, import_id: str, revision: Annotated[int, Form()]) -> Response:
    draft = api.draft_of(visit, import_id)
    return visit.watch(api.start_applying(visit, draft, revision, "/import/done/{job}"))
