"""Threads that repeat one piece of work on a site, and outlive its failures."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tools.common.progress import Feedback
from tools.services.actor import Actor, open_site

OPERATOR = "server"  # whom the audit trail names for what nobody asked for
AFTER_FAILURE = 2.0  # seconds

Step = Callable[[Actor], object]
logger = logging.getLogger(__name__)


class Worker:
    """Calls `step` when it is woken, and at least every `seconds`."""

    def __init__(self, folder: Path, task: str, step: Step, seconds: float) -> None:
        self.task = task  # in words that can follow "The server cannot"
        self.failure: str | None = None
        self._folder, self._step, self._seconds = folder, step, seconds
        self._woken, self._stopping = threading.Event(), threading.Event()

    def start(self) -> None:
        self._stopping.clear()
        self._thread = threading.Thread(target=self._run, name=self.task, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping.set()
        self.wake()

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                with open_site(self._folder, OPERATOR, Feedback()) as actor:
                    while not self._stopping.is_set():
                        self._step(actor)
                        self.failure = None
                        self._woken.wait(self._seconds)
                        self._woken.clear()
            except Exception as error:
                if self.failure != (why := str(error) or repr(error)):
                    logger.exception("The server cannot %s", self.task)
                self.failure = why
                self._stopping.wait(AFTER_FAILURE)


class Errands:
    """Single pieces of work, each in its own thread, and at most one for each door or target."""

    def __init__(self, folder: Path, operator: str = OPERATOR) -> None:
        self._folder, self._operator = folder, operator
        self._threads: dict[int, threading.Thread] = {}

    def busy(self, key: int) -> bool:
        return key in self._threads and self._threads[key].is_alive()

    def start(self, key: int, step: Step) -> None:
        self._threads[key] = threading.Thread(target=self._run, args=[step], daemon=True)
        self._threads[key].start()

    def _run(self, step: Step) -> None:
        try:
            with open_site(self._folder, self._operator, Feedback(), urgent=True) as actor:
                step(actor)
        except Exception:
            logger.exception("A piece of the server's work failed")


@dataclass
class Backoff:
    """When to try again, at intervals that double."""

    pause: float  # seconds
    longest: float
    due_at: float = 0

    @property
    def due(self) -> bool:
        return time.monotonic() >= self.due_at

    def postpone(self) -> None:
        self.due_at, self.pause = time.monotonic() + self.pause, min(2 * self.pause, self.longest)
