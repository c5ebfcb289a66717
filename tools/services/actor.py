"""Opening a site on someone's behalf. Every service takes the resulting `Actor` first."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from tools.common import roles
from tools.common.progress import Feedback
from tools.common.roles import Permit, Role
from tools.site.db.store import DATABASE, Store, is_private
from tools.site.privacy import audit


@dataclass(frozen=True)
class Actor:
    """An operator at work on a site. It belongs to the thread that opened it."""

    store: Store  # it writes the operator's name into each audit entry
    feedback: Feedback  # for their progress reports, notes and password prompts
    role: Role = Role.ADMIN  # whoever can run the commands holds the site's folder

    def can(self, permit: Permit) -> bool:
        return permit in roles.PERMITS[self.role]

    def demand(self, permit: Permit) -> None:
        roles.demand(self.role, permit)

    @property
    def today(self) -> date:
        """The date at the site."""
        from tools.site.people.validity import site_now  # `identify` need not wait for it

        return site_now(self.store).date()

    @property
    def site_is_private(self) -> bool:
        return is_private(self.store.folder)


@contextmanager
def open_site(
    folder: Path,
    operator: str,
    feedback: Feedback,
    *,
    urgent: bool = False,
    any_thread: bool = False,
) -> Iterator[Actor]:
    """`urgent` is for work that must reach the doors even if the disk is full.

    With `any_thread`, the actor may pass from thread to thread, but is never used by two at once.
    """
    with Store(folder, actor=operator, urgent=urgent, any_thread=any_thread) as store:
        yield Actor(store, feedback)


def is_site(folder: Path) -> bool:
    return (folder / DATABASE).is_file()


def make_site(folder: Path, operator: str) -> bool:
    """Make a site in a private folder. Returns False if there is one already, which is kept."""
    with Store(folder, create=True, actor=operator) as store:
        if store.is_new:
            audit.record(store, "init")
        return store.is_new
