"""Long work, done in the background while a page or a program watches its progress."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from tools.common.errors import (
    BusyError,
    ConflictError,
    NotFoundError,
    Notice,
    Remedy,
    StoppedError,
)
from tools.common.progress import Feedback
from tools.web.core.forms import Submission
from tools.web.core.problems import Message, Problem, problem_of, worded

MOST_UNFINISHED = 8
MOST_KEPT = 50
KEPT = 3600  # seconds for which a result can be fetched
KEPT_AFTER_ERASURE = 60


@dataclass
class Notes(Feedback):
    """Collects what a service says while it works."""

    notes: list[Message] = field(default_factory=list, kw_only=True)

    def note(self, message: str, remedy: Remedy | None = None) -> None:
        self.notes.append(worded(Notice(message, remedy), "info"))


@dataclass
class Job(Notes):
    title: str
    owner: str
    then: str = "/"  # the page that shows the result; "{job}" in it stands for the id
    submission: Submission | None = None  # the form that started it
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    state: Literal["running", "done", "failed"] = "running"
    task: str | None = None
    done: int = 0
    total: int | None = None
    result: Any = None
    problem: Problem | None = None
    finished_at: float | None = None
    finished: threading.Event = field(default_factory=threading.Event)
    is_outdated: bool = False  # someone was erased while it ran, and it may name them
    can_stop: bool = False
    _is_stopped: bool = False
    _interrupt: Callable[[], None] | None = None

    @contextmanager
    def progress(self, task: str) -> Iterator[Callable[[int, int], None]]:
        def advance(done: int, total: int) -> None:
            self.done, self.total = done, total

        self.task, self.done, self.total = task, 0, None
        yield advance

    @contextmanager
    def waiting(self, interrupt: Callable[[], None]) -> Iterator[None]:
        self._interrupt = interrupt
        try:
            if not self._is_stopped:
                yield
        finally:
            self._interrupt = None
            if self._is_stopped:
                raise StoppedError("it was stopped")

    def stop(self) -> None:
        """It ends at this wait for a person, or at the next. What it has stored stays."""
        if not self.can_stop:
            raise ConflictError("this work cannot be stopped")
        self._is_stopped = True
        if interrupt := self._interrupt:
            interrupt()


class Jobs:
    """A job ends with the server. Its changes are transactions, so none is left half made."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    def start(self, job: Job, work: Callable[[], object]) -> Job:
        def run() -> None:
            try:
                job.result = work()
                job.state = "done"
            except Exception as error:
                job.problem = problem_of(error)
                job.state = "failed"
            job.finished_at = time.monotonic()
            job.finished.set()

        self.drop_old()
        with self._lock:
            if sum(one.state == "running" for one in self._jobs.values()) >= MOST_UNFINISHED:
                raise BusyError("the server is busy with other long work: try again in a minute")
            self._jobs[job.id] = job
        threading.Thread(target=run, name=f"job {job.id}", daemon=True).start()
        return job

    def find(self, job_id: str, owner: str) -> Job:
        self.drop_old()
        job = self._jobs.get(job_id)
        if job is None or job.owner != owner:
            raise NotFoundError("that work is no longer known here: start it again")
        return job

    def note_erasure(self) -> None:
        """A result may name the person. One that is still to come is kept long enough to read."""
        with self._lock:
            self._jobs = {key: job for key, job in self._jobs.items() if job.state == "running"}
            for job in self._jobs.values():
                job.is_outdated = True

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for job in list(self._jobs.values()):
            job.finished.wait(max(0, deadline - time.monotonic()))

    def drop_old(self) -> None:
        with self._lock:
            ended = [(job.finished_at, key) for key, job in self._jobs.items() if job.finished_at]
            for place, (at, key) in enumerate(sorted(ended, reverse=True)):
                kept = KEPT_AFTER_ERASURE if self._jobs[key].is_outdated else KEPT
                if place >= MOST_KEPT or time.monotonic() - at > kept:
                    del self._jobs[key]
