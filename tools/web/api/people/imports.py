"""Importing a spreadsheet: upload it, answer its questions, read its preview, and apply it."""

from collections import Counter
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import UploadFile
from pydantic import BaseModel, Field, PrivateAttr

from tools.common.errors import NotFoundError, Notice
from tools.common.names import parse_id
from tools.services.actor import Actor
from tools.services.directory import drafts
from tools.services.directory.drafts import Answers, Change, Draft, Order, Question, Reading, Status
from tools.web import may
from tools.web.api.jobs import JobOut
from tools.web.api.people.shapes import ID, Named, Reach, upload_of
from tools.web.core.jobs import Job
from tools.web.core.problems import worded
from tools.web.core.routing import api_router
from tools.web.core.shapes import Body, Page, Paging
from tools.web.core.visit import Visit

router = api_router("Imports")
Action = Literal["add", "change", "same", "skip", "error"]
LARGEST_FILE = 21 << 20  # bytes: a little over what is read, as the file stays in memory
MOST_ASKED = 50  # questions at a time


class QuestionOut(BaseModel):
    topic: str = Field(description="column, status or person: answer in columns, statuses or rows.")
    subject: str = Field(description="A heading, a word, or the number of a line.")
    text: str
    name: str | None = Field(description="In the row, for a question about a person.")
    candidates: list[Named]

    @classmethod
    def of(cls, question: Question, name: str | None = None) -> "QuestionOut":
        return cls(
            topic=question.topic,
            subject=question.subject,
            text=worded(question.notice).text,
            name=name,
            candidates=[Named.of(one) for one in question.candidates],
        )


class RowOut(BaseModel):
    line: int
    name: str
    action: str = Field(description="add, change, same, skip or error.")
    id: str | None
    matched_by: str | None
    fields: dict[str, list[Any]] = Field(description="Each before and after.")
    notes: list[str]

    @classmethod
    def of(cls, change: Change) -> "RowOut":
        return cls(
            line=change.line,
            name=change.name[:200],
            action=change.action,
            id=change.id,
            matched_by=change.matched_by,
            fields={key: list(pair) for key, pair in change.fields.items()},
            notes=[worded(note).text for note in change.notes],
        )


class ImportOut(BaseModel):
    """What an import would do. Its id is that of the job which took the file."""

    file: str
    revision: int = Field(description="Send it to apply this very preview.")
    obstacle: str | None = Field(default=None, description="Why the file cannot be read at all.")
    can_apply: bool = False
    columns: dict[str, str | None] = Field(
        default={}, description="The field that each one is read as."
    )
    questions: list[QuestionOut] = Field(default=[], description=f"The first {MOST_ASKED}.")
    rows: dict[str, int] = Field(default={}, description="How many have each action.")
    leavers: int = Field(default=0, description="Those whose access the file ends.")
    doubtful_leavers: list[int] = Field(default=[], description="Lines that may be about leavers.")
    new_groups: list[str] = []
    missing: int = Field(default=0, description="People who are not revoked, and not in the file.")
    _draft: Draft = PrivateAttr()

    @classmethod
    def of(cls, draft: Draft, reading: Reading) -> "ImportOut":
        out = cls(file=draft.upload.name, revision=reading.number)
        out._draft = draft
        if not (preview := reading.preview):
            out.obstacle = worded(reading.obstacle or Notice("")).text
            return out
        plan, layout = preview.plan, preview.layout
        read = {place: key for key, places in layout.places.items() for place in places}
        out.columns = {text: read.get(place) for place, text in enumerate(layout.headings)}
        # The questions about rows may change with the answers about the file.
        asked: list[tuple[Question, str | None]]
        asked = [(question, None) for question in preview.file_questions] or [
            (one.question, one.name[:200]) for one in plan.changes if one.question
        ]
        out.questions = [QuestionOut.of(*pair) for pair in asked[:MOST_ASKED]]
        out.rows = Counter(change.action for change in plan.changes)
        out.leavers = sum(one.person is not None for one in plan.leavers)
        out.doubtful_leavers = [one.line for one in plan.leavers if not one.person]
        out.can_apply, out.new_groups = preview.is_sound, plan.new_groups
        out.missing = len(plan.missing)
        return out


class ImportAnswers(Body):
    """They add to the earlier answers. The site remembers an admin's for later imports."""

    columns: dict[str, str] = Field(
        default={}, description=f"{', '.join(drafts.FIELDS)} or ignore."
    )
    statuses: dict[str, Status] = Field(default={}, description="What each word means.")
    rows: dict[int, Annotated[str, Field(pattern=ID)] | None] = Field(
        {}, description="Whom each line is about. Null is someone new."
    )
    dates: Order | None = Field(default=None, description="How to read 01/02/2030.")
    encoding: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-]{1,30}$")
    sheet: str | None = None
    rename: bool = Field(False, description="Take new names for known ids and staff numbers.")
    trust_names: bool = Field(False, description="Let a match by name alone give more rights.")
    revoke_missing: bool = False
    leavers_only: bool = Field(False, description="Only revoke, and bring last days forward.")

    def added_to(self, earlier: Answers) -> Answers:
        rows = {line: None if who is None else parse_id(who) for line, who in self.rows.items()}
        merged: dict[str, Any] = {
            "columns": earlier.columns | self.columns,
            "statuses": earlier.statuses | self.statuses,
            "rows": earlier.rows | rows,
        }
        return replace(earlier, **(self.model_dump(exclude_unset=True) | merged))


class Approval(Body):
    revision: int


class Imported(BaseModel):
    added: int
    changed: int
    revoked: int
    reach: Reach | None = Field(description="Of the revocations, if there were any.")


def draft_of(visit: Visit, import_id: str) -> Draft:
    if not isinstance(found := visit.job(import_id).result, ImportOut):
        raise NotFoundError("there is no such import, or its file is still being read")
    return found._draft


def start_reading(visit: Visit, file: UploadFile, then: str = "/") -> Job:
    upload = upload_of(file)

    def read(actor: Actor) -> ImportOut:
        draft = drafts.begin(actor, upload)
        return ImportOut.of(draft, draft.reading)

    return visit.start_job("Reading the file", read, then)


def start_answering(visit: Visit, draft: Draft, answers: Answers, then: str = "/") -> Job:
    def read(actor: Actor) -> ImportOut:
        return ImportOut.of(draft, drafts.answer(actor, draft, answers))

    return visit.start_job("Reading the file again", read, then)


def start_applying(visit: Visit, draft: Draft, revision: int, then: str = "/") -> Job:
    def apply(actor: Actor) -> Imported:
        preview, delivery = drafts.finish(actor, draft, revision)
        edits = preview.plan.edits
        return Imported(
            added=sum(not one.before for one in edits),
            changed=sum(bool(one.before and not one.revoke) for one in edits),
            revoked=sum(bool(one.before and one.revoke) for one in edits),
            reach=Reach.of(delivery) if delivery else None,
        )

    return visit.start_job("Importing", apply, then)


@router.post("/imports", status_code=202, max_body_size=LARGEST_FILE)
def upload_file(visit: may.ChangePeople, file: UploadFile) -> JobOut:
    """A CSV, Excel or OpenDocument file. The job's id is the import's, and its result the preview.

    The file is held in memory for an hour, and nothing changes until it is applied.
    """
    return JobOut.of(start_reading(visit, file))


@router.get("/imports/{import_id}")
def get_preview(visit: may.ChangePeople, import_id: str) -> ImportOut:
    draft = draft_of(visit, import_id)
    return ImportOut.of(draft, draft.reading)


@router.get("/imports/{import_id}/rows")
def list_rows(
    visit: may.ChangePeople, import_id: str, paging: Paging, action: Action | None = None
) -> Page[RowOut]:
    preview = draft_of(visit, import_id).reading.preview
    rows = [one for one in preview.plan.changes if action in (None, one.action)] if preview else []
    shown = rows[paging.offset : paging.offset + paging.limit]
    return paging.page([RowOut.of(one) for one in shown], len(rows))


@router.get("/imports/{import_id}/missing")
def list_missing(visit: may.ChangePeople, import_id: str, paging: Paging) -> Page[Named]:
    """Those whom `revoke_missing` would revoke."""
    preview = draft_of(visit, import_id).reading.preview
    missing = preview.plan.missing if preview else []
    shown = missing[paging.offset : paging.offset + paging.limit]
    return paging.page([Named.of(one) for one in shown], len(missing))


@router.post("/imports/{import_id}/answers", status_code=202)
def answer(visit: may.ChangePeople, import_id: str, body: ImportAnswers) -> JobOut:
    """The job's result is the new preview."""
    draft = draft_of(visit, import_id)
    return JobOut.of(start_answering(visit, draft, body.added_to(draft.reading.answers)))


@router.post("/imports/{import_id}/apply", status_code=202)
def apply(visit: may.ChangePeople, import_id: str, body: Approval) -> JobOut:
    """All of it or nothing. The job's result has added, changed, revoked and reach."""
    return JobOut.of(start_applying(visit, draft_of(visit, import_id), body.revision))
