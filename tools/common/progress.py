"""How long work on a site speaks to whoever started it."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


class Feedback:
    """Says nothing. The commands pass in a subclass that writes to the terminal."""

    def note(self, message: str) -> None:
        """Something that the user should know, but did not ask for."""

    @contextmanager
    def progress(self, task: str) -> Iterator[Callable[[int, int], None]]:
        """Yields a function to call with the steps done and their total."""
        yield lambda _done, _total: None

    def track(self, items: Sequence[Item], task: str) -> Generator[Item, None, None]:
        if items:
            with self.progress(task) as advance:
                for done, item in enumerate(items):
                    advance(done, len(items))
                    yield item
