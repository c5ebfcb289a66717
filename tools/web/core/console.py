"""The state of one running server."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from tools.common.progress import Feedback
from tools.services import erasure
from tools.services.actor import Actor, open_site
from tools.services.console.passwords import new_secret
from tools.services.live.hub import Hub
from tools.services.palms.kept_search import KeptSearch
from tools.web.core.address import Address
from tools.web.core.jobs import Jobs
from tools.web.core.sessions import LoginLimit, Sessions


@dataclass
class Console:
    folder: Path
    address: Address = field(default_factory=Address)
    sessions: Sessions = field(default_factory=Sessions)
    logins: LoginLimit = field(default_factory=LoginLimit)
    jobs: Jobs = field(default_factory=Jobs)
    search: KeptSearch = field(default_factory=KeptSearch)
    is_demo: bool = False
    # Of the link that makes the first admin. It is None once it has been used.
    setup_secret: str | None = field(default_factory=new_secret)
    hub: Hub = field(init=False)  # the server starts it
    is_stopping: Callable[[], bool] = lambda: False  # the server is, so streams should end

    def __post_init__(self) -> None:
        self.hub = Hub(self.folder)
        self.hub.add_worker("forget what is old", self.tidy, 10)
        self._tidying, self._entry = threading.Lock(), 0

    def tidy(self, actor: Actor) -> None:
        """Drop what has been in memory long enough, and what may hold someone who is erased."""
        with self._tidying:
            is_erased, self._entry = erasure.erased_since(actor, self._entry)
            if is_erased:
                self.jobs.note_erasure()
                self.search.drop()
        self.jobs.drop_old()
        self.search.drop_if_idle()

    def open_site(
        self, operator: str, feedback: Feedback | None = None
    ) -> AbstractContextManager[Actor]:
        """A full disk must not stop a lockdown, so the site is then opened for reading."""
        feedback = feedback or Feedback()
        return open_site(self.folder, operator, feedback, urgent=True, any_thread=True)

    @property
    def cookie(self) -> str:
        """A browser sends a host's cookies to all of its ports, so each site has its own name."""
        site = hashlib.sha256(bytes(self.folder.absolute())).hexdigest()[:8]
        return f"{'__Host-' if self.address.encrypted else ''}palmgate-{site}"
