"""Importing people from a spreadsheet, and exporting them to one.

An import is planned from a snapshot, with no lock held, and then written all at once or not at all.
"""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from zoneinfo import ZoneInfo

from tools.common.collector import no_collection
from tools.common.errors import ConflictError, InvalidError, Remedy
from tools.common.names import fold
from tools.common.roles import Permit
from tools.common.spreadsheets.read import NoHeaderError, Sheet, heading_key, read_sheet
from tools.common.spreadsheets.write import beginning, write_csv
from tools.common.uploads import Upload
from tools.services.access import Delivery, deliver
from tools.services.actor import Actor
from tools.services.people import reserved
from tools.site.db.store import Store
from tools.site.people import records
from tools.site.people.roster import answers as remembered
from tools.site.people.roster.answers import IGNORE, Answers, Memory, Question, column_key
from tools.site.people.roster.columns import Layout, layout_of
from tools.site.people.roster.entries import Context, entries_of
from tools.site.people.roster.headings import EXPORTED, FIELDS, FLAGS, NAMES, field_of
from tools.site.people.roster.matching import Matcher
from tools.site.people.roster.planning import Plan, Planner
from tools.site.people.roster.snapshot import Basis, Snapshot
from tools.site.people.roster.unknown_columns import is_word_for_leavers
from tools.site.people.roster.writing import Batch
from tools.site.people.validity import site_now
from tools.site.privacy import audit, copies

ATTEMPTS = 3  # to apply a plan, on a site that others keep changing


@dataclass(frozen=True)
class Preview:
    sheet: Sheet
    answers: Answers
    layout: Layout
    plan: Plan
    file_questions: list[Question]  # about columns and statuses; each row holds its own
    learnt: Memory  # what the site is to remember of the answers
    basis: Basis

    @property
    def is_sound(self) -> bool:
        """Whether it can be applied. Leavers alone always can, as that only narrows access."""
        return self.answers.leavers_only or not (self.file_questions or self.plan.having("error"))


@no_collection()
def preview(actor: Actor, path: Path | Upload, answers: Answers) -> Preview:
    """Works out what the file would change. To answer its questions, call this again."""
    if wrong := ({*answers.columns.values(), *answers.unread} - {*FIELDS, IGNORE}):
        raise InvalidError(f"{min(wrong)} is not a field: there are {', '.join(FIELDS)}")
    if answers.leavers_only and answers.revoke_missing:
        raise InvalidError("the missing can be revoked only with the whole file")
    said = remembered.recall(actor.store).columns
    said |= {column_key(heading): key for heading, key in answers.columns.items()}

    def key_of(heading: str) -> str | None:
        key = said.get(column_key(heading)) or said.get(heading_key(heading)) or field_of(heading)
        # "Active" is found in the rows as often as over them, so it is no sign of the header.
        return heading if key == IGNORE else None if key in FLAGS else key

    try:
        subjects = (*NAMES, "staff_number")
        sheet = read_sheet(path, key_of, subjects, encoding=answers.encoding, sheet=answers.sheet)
    except NoHeaderError:
        raise InvalidError(
            f"{path} has no row of headings that are known, such as name", Remedy.MAP_COLUMN
        ) from None
    if answers.revoke_missing and not sheet.rows:
        raise InvalidError(f"{path} has no rows, so everyone would be revoked")
    planned = _plan(actor, sheet, answers)
    if not (
        planned.file_questions or planned.layout.places.keys() & {"status", "last_day", *FLAGS}
    ):
        for title in filter(None, (sheet.name, path.stem, *sheet.titles)):
            if is_word_for_leavers(title):
                raise InvalidError(
                    f'"{title}" seems to list leavers, but has no status or last day, so they '
                    "would be let in: add such a column, or rename it"
                )
    return planned


def apply(actor: Actor, previewed: Preview) -> Delivery | None:
    """Makes the previewed changes, and tells the doors at once of anyone who was revoked.

    Others may have changed the site since. That is fine while the file still changes the same.
    """
    store, current = actor.store, previewed
    for _ in range(ATTEMPTS):
        if not current.is_sound:
            raise ConflictError("nothing was imported: the file has bad rows or open questions")
        with no_collection():
            batch = Batch(store, current.plan)
        with batch.staged(), store.writing():
            if is_current := _still_holds(actor, current):
                _remember(actor, current.learnt)
                if current.plan.edits:
                    batch.write()
        if is_current:
            return deliver(actor, batch.withdrawn) if batch.withdrawn else None
        current = _plan(actor, previewed.sheet, previewed.answers)
        if not current.is_sound or current.plan.edits != previewed.plan.edits:
            break
    raise ConflictError("nothing was imported: the site has changed since the preview")


def export(actor: Actor, path: Path) -> int:
    """Write a spreadsheet that imports back as it is. Returns the number of people."""
    with copies.exporting(actor.store, "people export", path, begins=beginning(EXPORTED)) as out:
        return _write(actor.store, out)


def download(actor: Actor) -> bytes:
    """The same spreadsheet, for a front end to hand over."""
    _write(actor.store, out := io.BytesIO())
    copies.record_download(actor.store, "people export")
    return out.getvalue()


@no_collection()
def _write(store: Store, out: BinaryIO) -> int:
    with store.reading():
        site = Snapshot(store)
    listed = [records.listing(person, site.records[id]) for id, person in site.people.items()]
    for one in listed:
        one["groups"] = "; ".join(f'"{name}"' if "," in name else name for name in one["groups"])
    write_csv(out, EXPORTED, ([one[key] for key in EXPORTED] for one in listed))
    return len(listed)


def _plan(actor: Actor, sheet: Sheet, answers: Answers) -> Preview:
    now = site_now(store := actor.store)
    # Until the site has a time zone, `now` has only today's offset, and None is this computer's.
    zone = now.tzinfo if isinstance(now.tzinfo, ZoneInfo) else None
    meanings = {fold(word): status for word, status in answers.statuses.items()}
    with store.reading():
        site, memory = Snapshot(store), remembered.recall(store)
        layout = layout_of(sheet, answers, memory)
        context = Context(now, zone, site.groups, memory.statuses | meanings, answers.dates)
        entries, questions = entries_of(sheet, layout, context)
        matcher = Matcher(store, site, answers, memory, layout.numbers_are_guessed)
        plan = Planner(matcher, now, reserved(actor, many=True)).make(entries)
    learnt = Memory(layout.answered, meanings, matcher.new_others)
    return Preview(sheet, answers, layout, plan, layout.questions + questions, learnt, site.basis)


def _still_holds(actor: Actor, preview: Preview) -> bool:
    """A revocation made meanwhile stands whatever is written, so an admin need not plan again."""
    added = {edit.id for edit in preview.plan.edits if not edit.before and not edit.revoke}
    was, basis = preview.basis, Basis.of(actor.store)
    if reserved(actor):
        return basis == was
    return basis.tables == was.tables and basis.barred >= was.barred and not basis.barred & added


def _remember(actor: Actor, learnt: Memory) -> None:
    """A remembered answer steers everyone's imports, and could keep a leaver in."""
    if not actor.can(Permit.CONFIGURE):
        return
    remembered.remember(store := actor.store, learnt)
    if learnt.columns or learnt.statuses:
        audit.record(store, "import answers", columns=learnt.columns, statuses=learnt.statuses)
