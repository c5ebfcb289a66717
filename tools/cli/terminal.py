"""Everything that the commands print. Results go to standard output, the rest to standard error."""

import gc
import getpass
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stdout

from rich.cells import cell_len

from tools.cli.remedies import in_words
from tools.common.collector import no_collection
from tools.common.errors import Notice, Remedy, notice_of
from tools.common.progress import Feedback

# What would move the cursor, break a line or reorder it, and the bytes of a non-UTF-8 file name.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
QUIET = 3.0  # seconds that work may go on without a word, where there is no progress bar


def plain(text: str) -> str:
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(line: str = "") -> None:
    print(plain(line), flush=True)


def say_all(lines: Iterable[str]) -> None:
    """Many lines, in one write."""
    print("".join(f"{plain(line)}\n" for line in lines), end="", flush=True)


def warn(line: str) -> None:
    print(plain(line), file=sys.stderr, flush=True)


def why(error: Exception) -> str:
    return in_words(notice_of(error))


def results_aside(as_json: bool) -> AbstractContextManager[object]:
    """With --json, words go to standard error."""
    return redirect_stdout(sys.stderr if as_json else sys.stdout)


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def show_value(value: object) -> str:
    if value in (None, []):
        return "none"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Aligned columns, never wrapped or cut, so that a line can be searched for a name."""
    lines = [[plain(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    padded = (
        (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        for line in lines
    )
    say_all("  ".join(cells).rstrip() for cells in padded)


@contextmanager
def loading() -> Iterator[None]:
    """Wrap the import of the pipeline, which compiles its kernels when it first runs."""
    timer = threading.Timer(QUIET, warn, ["Loading the recogniser (slow only the first time)..."])
    timer.start()
    try:
        with no_collection():
            yield
            gc.freeze()  # what was imported stays, so no collection need look through it
    finally:
        timer.cancel()


class Terminal(Feedback):
    """A progress bar on a terminal, and a line now and then in a log."""

    def note(self, message: str, remedy: Remedy | None = None) -> None:
        warn(in_words(Notice(message, remedy)) + "." * bool(remedy))

    def secret(self, question: str) -> str | None:
        """Without a terminal, each password is a line of standard input."""
        if not sys.stdin.isatty():
            return sys.stdin.readline().rstrip("\r\n")
        try:
            return getpass.getpass(plain(question))
        except EOFError:
            return None

    @contextmanager
    def progress(self, task: str) -> Iterator[Callable[[int, int], None]]:
        if not sys.stderr.isatty():
            yield _logger(task)
            return
        # Only here, since loading them would slow every revocation.
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

        columns = task, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
        console = Console(stderr=True, soft_wrap=True)
        with Progress(
            *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
        ) as bar:
            row = bar.add_task(task, total=None)
            yield lambda done, total: bar.update(row, completed=done, total=total)


def _logger(task: str) -> Callable[[int, int], None]:
    last = time.monotonic()

    def advance(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= QUIET:
            last = time.monotonic()
            warn(f"{task}: {done}/{total}")

    return advance
