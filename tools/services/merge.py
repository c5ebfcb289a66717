"""Joining two records of one person. The result never has wider rights than the one that stays."""

from dataclasses import dataclass, replace

from device.formats.members import end_of, start_of
from tools.common.errors import ConflictError, InvalidError, Remedy
from tools.common.names import show_id
from tools.common.roles import Permit
from tools.services.access import Delivery, deliver
from tools.services.actor import Actor
from tools.site.db.store import Store
from tools.site.palms import frames
from tools.site.palms.frames import PALM_NUMBERS, PalmRecord
from tools.site.people import admission, people, records, revocations
from tools.site.people.hours import both
from tools.site.people.people import Person
from tools.site.people.records import Record
from tools.site.privacy import audit, merged


@dataclass(frozen=True)
class Merge:
    """What a merge would do."""

    duplicate: Person  # the record that goes
    kept: Person
    record: Record  # as it will be
    revoked: bool
    doors: list[str]  # that will admit all of the palms
    dropped_groups: list[str]
    dropped_card: int | None
    dropped_pin: bool
    palms: dict[int, int]  # for each of the duplicate's palms, by its number, its new number


def preview(actor: Actor, duplicate: Person, kept: Person) -> Merge:
    """Raises if the two cannot be one person."""
    if duplicate.id == kept.id:
        raise InvalidError(f"both of those are {kept}")
    plan = _plan(actor.store, duplicate, kept, {})
    return replace(plan, palms=_place_palms(actor, duplicate, kept))


def merge(actor: Actor, plan: Merge) -> Delivery:
    """Carry out a preview. The duplicate's id is revoked at the doors, and they are pushed to."""
    actor.demand(Permit.ERASE)  # one of the records is deleted
    store, duplicate, kept = actor.store, plan.duplicate, plan.kept
    with store.writing():
        now = [people.get(store, one.id) for one in (duplicate, kept)]
        palms = frames.palms_of(store, duplicate.id)
        if (
            now != [duplicate, kept]
            or _plan(store, duplicate, kept, plan.palms) != plan
            or {palm.number for palm in palms} != plan.palms.keys()
        ):
            raise ConflictError("another command changed one of them meanwhile: merge them again")
        gone = [revocations.withdraw(store, duplicate)]
        for palm in palms:
            frames.give_palm(store, palm, kept.id, plan.palms[palm.number])
        _hand_over(store, duplicate, kept)
        records.change(store, kept, vars(plan.record))
        audit.record(store, "people merge", person=kept.id, merged=show_id(duplicate.id))
        if plan.revoked:
            gone.append(revocations.withdraw(store, kept))
    gone[0] = replace(gone[0], card=plan.dropped_card)  # a card that is kept stays on the panel
    return deliver(actor, gone, erased=True)


def _plan(store: Store, duplicate: Person, kept: Person, palms: dict[int, int]) -> Merge:
    ours, theirs = records.of_person(store, kept), records.of_person(store, duplicate)
    if theirs.visitor or ours.visitor:
        raise ConflictError(
            f"{duplicate if theirs.visitor else kept} is a visitor, whose record is erased after "
            "the visit and cannot be merged: erase the record that is not needed"
        )
    if ours.staff_number and theirs.staff_number:
        raise ConflictError(
            f"{duplicate} has the staff number {theirs.staff_number} and {kept} has "
            f"{ours.staff_number}, so they are two people. If one number is wrong, clear it first"
        )
    first = max(filter(None, (ours.first_day, theirs.first_day)), key=start_of, default=None)
    last = min(filter(None, (ours.last_day, theirs.last_day)), key=end_of, default=None)
    if first and last and end_of(last) <= start_of(first):
        raise ConflictError(
            f"one record ends ({last}) before the other begins ({first}): correct the dates first"
        )
    record = replace(
        ours,
        staff_number=ours.staff_number or theirs.staff_number,
        card=theirs.card if ours.card is None else ours.card,
        first_day=first,
        last_day=last,
        hours=both(ours.hours, theirs.hours),
        consent=ours.consent or theirs.consent,
        unlock_seconds=ours.unlock_seconds or theirs.unlock_seconds,
        has_pin=ours.has_pin or theirs.has_pin,
    )
    revoked = duplicate.revoked or kept.revoked
    doors = [] if revoked else list(admission.doors_of(store, kept.id).values())
    groups = [group for group in theirs.groups if group not in ours.groups]
    card = None if theirs.card == record.card else theirs.card
    pin = ours.has_pin and theirs.has_pin
    return Merge(duplicate, kept, record, revoked, doors, groups, card, pin, palms)


def _place_palms(actor: Actor, duplicate: Person, kept: Person) -> dict[int, int]:
    own = frames.palms_of(actor.store, kept.id)
    free = [number for number in PALM_NUMBERS if all(palm.number != number for palm in own)]
    places = {}
    for palm in frames.palms_of(actor.store, duplicate.id):
        if same := next((one for one in own if _same_hand(actor, palm, one)), None):
            places[palm.number] = same.number
        elif free:
            _refuse_same_side(actor.store, palm, own, f"{duplicate} and {kept}")
            places[palm.number] = free.pop(0)
        else:
            raise ConflictError(
                f"{duplicate} and {kept} have more than two different palms between them",
                Remedy.REMOVE_PALM,
            )
    return places


def _refuse_same_side(store: Store, palm: PalmRecord, own: list[PalmRecord], who: str) -> None:
    if not own:
        return
    from tools.site.palms import enrolled  # slow, and seldom needed

    if (side := enrolled.side(store, palm)) and side is enrolled.side(store, own[0]):
        raise ConflictError(
            f"{who} have different {side} hands, so they are two people. If they are one after "
            "all, erase the record that is not needed"
        )


def _same_hand(actor: Actor, one: PalmRecord, other: PalmRecord) -> bool:
    from device.pipeline.match.recogniser import Recogniser  # slow, and seldom needed
    from tools.site.palms import templates
    from tools.site.palms.model import load_model

    store = actor.store
    recogniser, known = (
        Recogniser(load_model(store, actor.feedback)),
        templates.of_palm(store, other.id),
    )
    stored = filter(None, (frames.load_frame(store, one.id, frame.id) for frame in one.frames))
    samples = filter(None, map(templates.sample_of, stored))
    return any(recogniser.same_palm(sample, template) for sample in samples for template in known)


def _hand_over(store: Store, duplicate: Person, kept: Person) -> None:
    """Delete the duplicate, once the kept record has its PIN, files and places in galleries."""
    ids = {"duplicate": duplicate.id, "kept": kept.id, "added": duplicate.enrolled_at}
    merged.remember(store, duplicate.id, kept.id)
    for statement in (
        "UPDATE OR IGNORE pins SET person = :kept WHERE person = :duplicate",
        "UPDATE OR IGNORE gallery_members SET person = :kept WHERE person = :duplicate",
        "UPDATE copies SET person = :kept WHERE person = :duplicate",
        "UPDATE people SET enrolled_at = min(enrolled_at, :added) WHERE id = :kept",
        """INSERT INTO carried SELECT door, :kept, number FROM carried WHERE person = :duplicate
        ON CONFLICT DO UPDATE SET number = max(number, excluded.number)""",
        "DELETE FROM unlisted WHERE person = :kept",
        "DELETE FROM people WHERE id = :duplicate",
    ):
        store.db.execute(statement, ids)
