"""Changes that are kept for an admin, since they would amount to reinstating or erasing someone.

A revoked person gets in again through a new record, or through a card or a palm that was taken off
their own. A last day long past has the next purge erase its holder.
"""

from collections.abc import Mapping
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from tools.common.errors import ForbiddenError
from tools.common.near_names import NearNames, near_among
from tools.site.db.store import Store
from tools.site.people import people
from tools.site.people.people import Person
from tools.site.people.records import Record
from tools.site.people.validity import day_of, site_now

BACKDATING = timedelta(days=7)  # that anyone may do, for a leaver whom they hear of late
IS_REVOKED = "is revoked, and only an admin can change their record"
IS_LONG_PAST = "only an admin can set a last day that long ago, since it hastens their erasure"


class Reserved:
    def __init__(self, store: Store, *, many: bool = False) -> None:
        """Give `many` if it will be asked about more than a few names."""
        self._store, self._many = store, many
        self.today = site_now(store).date()

    def check_newcomer(self, name: str) -> None:
        if why := self.doubt_about(name):
            raise ForbiddenError(why)

    def check_change(self, person: Person, before: Record, changes: Mapping[str, Any]) -> None:
        changes = {key: value for key, value in changes.items() if value != getattr(before, key)}
        if changes:
            check_not_revoked(person)
        if "name" in changes and (why := self.doubt_about(changes["name"], was=person.name)):
            raise ForbiddenError(why)
        if self.hastens_erasure(changes.get("last_day"), is_visitor=before.visitor):
            raise ForbiddenError(IS_LONG_PAST)

    def doubt_about(self, name: str, was: str | None = None) -> str | None:
        """Why only an admin may give this name, if so. `was` is the name that it replaces."""
        known = self._revoked_like(was) if was else []
        for other in people.some(self._store, self._revoked_like(name)):
            if other.id not in known:
                return f"{name} may be {other}: only an admin can reinstate them or add a namesake"
        return None

    def hastens_erasure(self, last: date | None, *, is_visitor: bool = False) -> bool:
        is_long_past = last is not None and day_of(last) < self.today - BACKDATING
        return is_long_past and (is_visitor or self._purges_leavers)

    def _revoked_like(self, name: str) -> list[int]:
        return self._index.near(name) if self._many else near_among(name, self._revoked)

    @cached_property
    def _revoked(self) -> list[tuple[str, int]]:
        found = people.names(self._store, "revoked_at IS NOT NULL")
        return [(name, id) for id, name in found.items()]

    @cached_property
    def _index(self) -> NearNames[int]:
        return NearNames(self._revoked)

    @cached_property
    def _purges_leavers(self) -> bool:
        select = "SELECT 1 FROM settings WHERE name = 'keep_leavers'"
        return bool(self._store.db.execute(select).fetchone())


def check_not_revoked(person: Person) -> None:
    if person.revoked:
        raise ForbiddenError(f"{person.name} {IS_REVOKED}")
