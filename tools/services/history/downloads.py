"""Exports of the log, and field reports, that are fetched and not written to a path."""

import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, BinaryIO, cast

from tools.common.errors import BusyError
from tools.logs import export as exports
from tools.logs import search
from tools.logs.search import Choice
from tools.reports.field import words as words
from tools.reports.field.finding import SECURITY as SECURITY
from tools.reports.field.page import page
from tools.reports.field.page import state_of as state_of
from tools.services import field_reports, logs
from tools.services.actor import Actor
from tools.site.privacy import copies

CHUNK = 1 << 18
USUAL_PERIOD = timedelta(days=30)  # of a report
MOST_AT_ONCE = 3
_places = threading.Semaphore(MOST_AT_ONCE)


@contextmanager
def _one_of_few() -> Iterator[None]:
    """Any viewer can ask for this work. It must leave the server threads for a lockdown."""
    if not _places.acquire(blocking=False):
        raise BusyError("the server is making other reports or exports: try again in a minute")
    try:
        yield
    finally:
        _places.release()


class Export:
    """It lies in the site's folder in a file with no name, which goes when this object does."""

    @_one_of_few()
    def __init__(self, actor: Actor, choice: Choice, *, as_csv: bool, named: bool) -> None:
        self._file = cast(BinaryIO, tempfile.TemporaryFile(dir=actor.store.folder))  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)
        self.name = f"palmgate-log-{actor.today}.{'csv' if as_csv else 'jsonl'}"
        self.media_type = "text/csv" if as_csv else "application/jsonl"
        self.events, self.flaws = exports.write(
            actor.store, choice, self._file, actor.feedback, as_csv=as_csv, named=named
        )
        self.size = self._file.tell()
        copies.record_download(actor.store, exports.kind_of(named))

    def chunks(self) -> Iterator[bytes]:
        """Several readers may be at different places in it."""
        for start in range(0, self.size, CHUNK):
            with self._lock:
                self._file.seek(start)
                chunk = self._file.read(CHUNK)
            yield chunk


@_one_of_few()
def report(actor: Actor, choice: Choice) -> dict[str, Any]:
    """The field report's figures, and their `verdict`."""
    source, total = logs.events(actor, choice), search.count(actor.store, choice)
    source.events = actor.feedback.count(source.events, total, "Reading the log")
    figures = field_reports.report(actor, source, None, None, None, ())
    return {"verdict": words.verdict(figures), **figures}


def report_page(actor: Actor, figures: dict[str, Any]) -> bytes:
    """The whole report with its charts, as one file to keep or send."""
    copies.record_download(actor.store, "report")
    return page(figures).encode(errors="replace")
