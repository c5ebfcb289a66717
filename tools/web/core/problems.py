"""Errors and notices in the console's words, and as the API's JSON."""

import logging
import sqlite3
from dataclasses import dataclass
from typing import Literal

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException

from tools.common import errors
from tools.common.errors import Notice
from tools.web.remedies import ADVICE

log = logging.getLogger("palmgate.web")
Tone = Literal["ok", "info", "warn", "danger"]

# The first that fits counts. A door that is offline is no fault of the server's, so it is no 5xx.
KINDS: list[tuple[type[errors.SiteError], int, str]] = [
    (errors.ForbiddenError, 403, "forbidden"),
    (errors.NotFoundError, 404, "not_found"),
    (errors.StaleError, 409, "stale"),
    (errors.RefusedError, 409, "refused"),
    (errors.ConflictError, 409, "conflict"),
    (errors.OfflineError, 409, "door_offline"),
    (errors.DoorError, 409, "door_refused"),
    (errors.InvalidError, 422, "invalid"),
    (errors.BusyError, 429, "busy"),
    (errors.DamagedError, 500, "damaged"),
    (errors.SiteError, 400, "failed"),
]
PROTOCOL = {
    401: ("unauthenticated", "Sign in, or send a valid token."),
    404: ("not_found", "There is nothing at this address."),
    405: ("wrong_method", "This address does not take that kind of request."),
    413: ("too_large", "That is more than the console takes at once. Send fewer or smaller files."),
}
UNPARSED = "There was an error parsing the body"  # FastAPI says no more
# The words with which the services' own clauses begin.
OPENING_WORDS = {
    *("a", "an", "the", "this", "that", "these", "those", "there", "it", "its", "they", "their"),
    *("no", "not", "none", "nobody", "nothing", "one", "only", "other", "another", "someone"),
    *("both", "every", "too", "cannot", "could", "choose", "give", "keep", "say", "set", "wrong"),
    *("alerts", "card", "hours", "line", "reading", "staff", "time", "unlocking", "warning:"),
    *("is", "was", "has", "may", "stays", "keeps"),  # in a note about a row of an import
}


@dataclass(frozen=True)
class Message:
    """Something that a page tells its reader."""

    tone: Tone
    text: str
    advice: str | None = None
    link: str | None = None  # the page on which the advice can be followed


class Problem(BaseModel):
    """Why a request was not carried out."""

    status: int = Field(description="The HTTP status.")
    error: str = Field(description="The kind of problem, for programs.")
    message: str = Field(description="What went wrong, for people.")
    remedy: str | None = Field(default=None, description="What would help, for programs.")
    advice: str | None = Field(default=None, description="What would help, for people.")
    fields: dict[str, str] = Field(default={}, description="What is wrong with each value.")

    def for_page(self) -> Message:
        link = ADVICE[errors.Remedy[self.remedy.upper()]].link if self.remedy else None
        return Message("danger", self.message, self.advice, link)


def sentence(text: str) -> str:
    """For a clause that is all in our own words."""
    return _with_stop(text[:1].upper() + text[1:])


def worded(notice: Notice, tone: Tone = "warn") -> Message:
    """A service's clause may begin with a name, a file or what was typed, which stays as it is."""
    is_ours = notice.text.partition(" ")[0] in OPENING_WORDS
    text = sentence(notice.text) if is_ours else _with_stop(notice.text)
    return Message(tone, text, *ADVICE[notice.remedy]) if notice.remedy else Message(tone, text)


def _with_stop(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."


def problem_of(error: Exception) -> Problem:
    """An error that nobody expected is logged, and its text is not shown."""
    for kind, status, name in KINDS:
        if isinstance(error, kind):
            said = worded(errors.notice_of(error))
            remedy = error.remedy.name.lower() if error.remedy else None
            return Problem(
                status=status, error=name, message=said.text, remedy=remedy, advice=said.advice
            )
    if isinstance(error, RequestValidationError | ValidationError):
        return _invalid(error)
    if isinstance(error, HTTPException) and error.detail == UNPARSED:
        text = "The body cannot be read. Send JSON in UTF-8, as Content-Type: application/json."
        return Problem(status=400, error="bad_request", message=text)
    if isinstance(error, HTTPException):
        name, text = PROTOCOL.get(error.status_code, ("bad_request", sentence(error.detail)))
        return Problem(status=error.status_code, error=name, message=text)
    log.error("A request failed", exc_info=error)
    if isinstance(error, sqlite3.OperationalError) or (
        isinstance(error, sqlite3.Error) and errors.is_corruption(error)
    ):
        text = f"The site's database cannot be used: {error}."
        return Problem(status=503, error="unavailable", message=text)
    text = "Something went wrong in the server. Its log has the details."
    return Problem(status=500, error="server_error", message=text)


def _invalid(error: RequestValidationError | ValidationError) -> Problem:
    fields = {}
    for one in error.errors()[:20]:
        named = [part for part in one["loc"] if isinstance(part, str)]
        if isinstance(error, RequestValidationError):
            named = named[1:]  # the first says whether it is in the body, the query or the path
        text = "This is needed" if one["type"] == "missing" else one["msg"]
        fields[".".join(named) or "request"] = sentence(text.removeprefix("Value error, "))
    listed = (f"{name.replace('_', ' ').capitalize()}: {text}" for name, text in fields.items())
    return Problem(status=422, error="invalid", message=" ".join(listed), fields=fields)
