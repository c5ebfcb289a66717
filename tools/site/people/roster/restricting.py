"""Cuts a row down to what someone other than an admin may import. Every leaver still leaves."""

from datetime import timedelta

from tools.common.errors import Notice
from tools.site.people.reserved import IS_LONG_PAST, IS_REVOKED, Reserved
from tools.site.people.roster.matching import Match
from tools.site.people.roster.snapshot import Snapshot
from tools.site.people.validity import day_of


def restrict(one: Match, site: Snapshot, reserved: Reserved, *, may_rename: bool) -> None:
    entry, person = one.entry, one.person
    if one.question or one.gone:
        return
    if not person:
        if not entry.revoked and (why := reserved.doubt_about(entry.name)):
            one.gone = Notice(why)
        return
    was = site.records[person.id]
    is_renamed = may_rename and entry.key != site.keys[person.id]
    if person.revoked:
        if is_renamed or any(value != getattr(was, key) for key, value in entry.values.items()):
            one.gone = Notice(IS_REVOKED)
        return
    if is_renamed and (why := reserved.doubt_about(entry.name, was=person.name)):
        entry.faults.append(Notice(why))
    last = entry.values.get("last_day")
    if last != was.last_day and reserved.hastens_erasure(last):
        yesterday = reserved.today - timedelta(days=1)
        has_left = was.last_day and day_of(was.last_day) <= yesterday
        entry.values["last_day"] = was.last_day if has_left else yesterday
        one.notes.append(Notice(IS_LONG_PAST))
