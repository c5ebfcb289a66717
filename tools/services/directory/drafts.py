"""An uploaded roster on its way to being imported, while its questions are answered."""

import threading
from dataclasses import dataclass, field

from tools.common.errors import (
    ConflictError,
    InvalidError,
    NotFoundError,
    Notice,
    StaleError,
    notice_of,
)
from tools.common.spreadsheets.dates import Order as Order
from tools.common.uploads import Upload
from tools.services import roster
from tools.services.access import Delivery
from tools.services.actor import Actor
from tools.site.people.roster.answers import IGNORE as IGNORE
from tools.site.people.roster.answers import Answers as Answers
from tools.site.people.roster.answers import Question as Question
from tools.site.people.roster.headings import FIELDS as FIELDS
from tools.site.people.roster.planning import Change as Change
from tools.site.people.roster.statuses import Status as Status


@dataclass(frozen=True)
class Reading:
    """What the file would change, given these answers."""

    number: int  # it rises with each reading of the draft
    answers: Answers
    preview: roster.Preview | None
    obstacle: Notice | None  # why there is no preview


@dataclass
class Draft:
    upload: Upload
    reading: Reading
    lock: threading.Lock = field(default_factory=threading.Lock)


def begin(actor: Actor, upload: Upload) -> Draft:
    return Draft(upload, _read(actor, upload, Answers(), 1))


def answer(actor: Actor, draft: Draft, answers: Answers) -> Reading:
    """Read the file again, with these answers in place of the earlier ones."""
    with draft.lock:
        draft.reading = _read(actor, draft.upload, answers, draft.reading.number + 1)
        return draft.reading


def finish(actor: Actor, draft: Draft, seen: int) -> tuple[roster.Preview, Delivery | None]:
    """Import it, if the reading that the operator has `seen` is still the latest."""
    with draft.lock:
        if (reading := draft.reading).number != seen:
            raise StaleError("nothing was imported: the preview has changed, so look at it again")
        if not reading.preview:
            raise ConflictError("nothing was imported: the file cannot be read")
        try:
            return reading.preview, roster.apply(actor, reading.preview)
        except ConflictError:
            draft.reading = _read(actor, draft.upload, reading.answers, seen + 1)
            raise


def _read(actor: Actor, upload: Upload, answers: Answers, number: int) -> Reading:
    try:
        with actor.feedback.progress(f"Comparing {upload} with the site"):
            return Reading(number, answers, roster.preview(actor, upload, answers), None)
    except (InvalidError, NotFoundError) as error:
        return Reading(number, answers, None, notice_of(error))
