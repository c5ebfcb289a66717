"""Finding people a page at a time, without reading everyone's record."""

import json
from dataclasses import dataclass
from enum import StrEnum

from tools.services.actor import Actor
from tools.services.people import Profile, profile
from tools.site.db.store import Store
from tools.site.people import groups, people, terms
from tools.site.people.validity import site_now
from tools.site.people.visitors import IS_VISITOR

HAS_EXPIRED = "id IN (SELECT value FROM json_each(?))"


class Standing(StrEnum):
    ACTIVE = "active"
    WITHOUT_PALM = "without_palm"  # those of the active who are still to be enrolled
    EXPIRED = "expired"
    REVOKED = "revoked"


@dataclass(frozen=True)
class Filter:
    text: str = ""  # part of a name, a staff number, a card number or an id
    group: str | None = None
    standing: Standing | None = None
    visitors: bool | None = None  # only they, or none of them


def browse(actor: Actor, wanted: Filter, offset: int, limit: int) -> tuple[list[Profile], int]:
    """Some of those who fit, by name, and how many fit in all."""
    with (store := actor.store).reading():
        names = people.names(store, *_where(store, wanted))
        if text := wanted.text.strip():
            holder = terms.card_holder(store, text)
            ids = [holder] if holder is not None and holder in names else []
            ids = list(dict.fromkeys(ids + people.search_ids(store, text, names)))
        else:
            ids = list(names)
        shown = people.some(store, ids[offset : offset + limit])
        return [profile(actor, person) for person in shown], len(ids)


def group_names(actor: Actor) -> list[str]:
    """The groups that a person can join."""
    return [one.name for one in groups.every_group(actor.store) if one.id != groups.EVERYONE]


def _where(store: Store, wanted: Filter) -> tuple[str, list[object]]:
    tests = ["1"]
    values: list[object] = []
    if wanted.visitors is not None:
        tests.append(IS_VISITOR if wanted.visitors else f"NOT {IS_VISITOR}")
    if wanted.group is not None:
        if (group := groups.find(store, wanted.group).id) == groups.EVERYONE:
            tests.append(f"NOT {IS_VISITOR}")
        else:
            tests.append("id IN (SELECT person FROM memberships WHERE group_id = ?)")
            values.append(group)
    if wanted.standing is Standing.REVOKED:
        tests.append("revoked_at IS NOT NULL")
    elif wanted.standing:
        is_expired = wanted.standing is Standing.EXPIRED
        tests += ["revoked_at IS NULL", HAS_EXPIRED if is_expired else f"NOT {HAS_EXPIRED}"]
        values.append(json.dumps(terms.expired(store, site_now(store))))
    if wanted.standing is Standing.WITHOUT_PALM:
        tests += ["id NOT IN (SELECT person FROM palms)", f"NOT {IS_VISITOR}"]
    return " AND ".join(tests), values
