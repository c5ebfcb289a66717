"""Progress reporting for long operations."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from tools.common.errors import Remedy

Item = TypeVar("Item")


class Feedback:
    """This one is silent. Each front end passes in a subclass of its own."""

    def note(self, message: str, remedy: Remedy | None = None) -> None:
        """Tell the operator something that they did not ask for, but should know."""

    def secret(self, question: str) -> str | None:
        """Ask for a password. None means that there is nobody to answer."""
        return None

    @contextmanager
    def progress(self, task: str) -> Iterator[Callable[[int, int], None]]:
        """Yields a function to call with the steps done and their total."""
        yield lambda _done, _total: None

    @contextmanager
    def waiting(self, interrupt: Callable[[], None]) -> Iterator[None]:
        """Around a wait for a person. If the operator ends it, this raises StoppedError.

        The front end then calls `interrupt` from another thread, which must make the block end.
        """
        yield

    def track(self, items: Sequence[Item], task: str) -> Generator[Item, None, None]:
        return self.count(items, len(items), task)

    def count(self, items: Iterable[Item], total: int, task: str) -> Generator[Item, None, None]:
        """Like `track`, for items that are made as they are read."""
        if total:
            with self.progress(task) as advance:
                for done, item in enumerate(items):
                    advance(done, total)
                    yield item
