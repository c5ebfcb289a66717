"""A search that a server keeps between requests, since loading every palm takes long."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tools.services.actor import Actor
from tools.site.db.store import Store

if TYPE_CHECKING:
    from tools.site.palms.search import Search

IDLE = 900  # seconds without use, after which its memory is given back


class KeptSearch:
    def __init__(self) -> None:
        self._search: Search | None = None
        self._model: object = None
        self._used_at = 0.0
        self._lock = threading.Lock()

    @contextmanager
    def borrow(self, actor: Actor) -> Iterator["Search"]:
        """It is up to date with the site, and is lent to one thread at a time."""
        from tools.site.palms.model import model_stamp  # the recogniser takes seconds to load
        from tools.site.palms.search import Search

        with self._lock:
            if self._model != (model := model_stamp(actor.store)):
                self._drop()
            if not self._search:
                store = Store(actor.store.folder, urgent=True, any_thread=True)
                self._search, self._model = Search(store, actor.feedback), model
            self._search.feedback, self._used_at = actor.feedback, time.monotonic()
            self._search.refresh()
            yield self._search

    def drop(self) -> None:
        with self._lock:
            self._drop()

    def drop_if_idle(self) -> None:
        with self._lock:
            if time.monotonic() - self._used_at > IDLE:
                self._drop()

    def _drop(self) -> None:
        if self._search:
            self._search.store.db.close()
        self._search = None
