"""Enrolling one person: all that can be kept of their images, in one transaction, or nothing."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from device.pipeline.locate.crop import Crop
from device.pipeline.locate.quality import sharpness
from device.pipeline.locate.sides import Side, side_of
from device.pipeline.retry import Reason, RetryError
from tools.common.errors import NotFoundError, RefusedError, Remedy
from tools.common.names import clean_name
from tools.site.db.store import Store
from tools.site.palms import distinct, enrolled, frames, summaries, templates
from tools.site.palms.frames import PALM_NUMBERS, PalmRecord
from tools.site.palms.palm_clustering import ALONE, NO_ROOM, SECOND, group, judge, one_of_each
from tools.site.palms.photos import Photo, Photos
from tools.site.palms.rating import Rating, rate
from tools.site.palms.search import Search
from tools.site.people import newcomers, people
from tools.site.people.people import Person
from tools.site.privacy import audit, erased
from tools.training.duplicates import is_distinct

MAX_IMAGES = 100  # a person at a time: grouping compares every pair at worst
SOFT, SOFTER = 0.55, 0.8  # sharpness, and its share of the best: about a blur of σ = 1.5 px
MIRROR_TRIES = 2  # templates of the other palm
MIRRORED = (
    "One palm looks like the other's mirror image. Some front cameras mirror what they save, and a "
    "mirrored palm never matches at a door."
)


@dataclass(frozen=True)
class Request:
    who: str  # a name, a staff number or an id
    new: bool = False  # another person, even if the name is taken
    replace: bool = False  # the images take the place of the palms that they match
    replace_palm: int | None = None  # or of the palm with this number, matched or not
    in_bulk: bool = False  # one of a folder: nobody typed the name, and `replace` may add them
    consent: date | None = None  # to record, if none is on record


@dataclass
class Plan:
    """Where each usable image goes."""

    palms: dict[int, list[Photo]] = field(default_factory=dict)  # by the palm's number
    set_aside: list[tuple[Photo, str]] = field(default_factory=list)
    distinct: set[Photo] = field(default_factory=set)  # those that resemble nobody else


@dataclass(frozen=True)
class PalmChange:
    number: int
    added: int
    total: int
    is_new: bool
    replaced: bool
    side: Side | None
    rating: Rating  # of all its images, old and new


@dataclass(frozen=True)
class Enrolment:
    person: Person
    is_new: bool
    palms: list[PalmChange]
    set_aside: list[tuple[Path, str]]
    was_erased: bool  # someone of this name, before
    total_palms: int  # that the person has now
    warnings: list[str]


def check(store: Store, request: Request) -> Person | None:
    """The person to add to, or None for a new one. Raises if the request can never succeed."""
    if (request.replace and not request.in_bulk) or request.replace_palm:
        person: Person | None = people.find(store, request.who)
    else:
        person = None if request.new else people.look_up(store, request.who)
    if person and person.revoked:
        raise RefusedError("this person is revoked", Remedy.REINSTATE)
    if not person and request.in_bulk and _was_erased(store, request.who):
        raise RefusedError("someone of this name was erased or purged: enrol them by name")
    return person


def _was_erased(store: Store, who: str) -> bool:
    name = clean_name(who)
    spellings = (name, None), (name.replace("_", " "), None), ("", name)  # or a staff number
    return any(erased.resembles(store, *spelling) for spelling in spellings)


def enrol(search: Search, request: Request, photos: Photos) -> Enrolment:
    if not photos.usable:
        raise RefusedError("no image shows a usable palm")
    store = search.store
    groups = group(
        photos.usable, lambda a, b: search.recogniser.same_palm(a.sample, b.sample.template)
    )
    version = store.db.execute("PRAGMA data_version").fetchone()
    known, before, plan = _prepare(search, request, groups, photos)
    with store.writing():
        # Again under the lock if need be, so that two commands cannot both enrol one palm.
        if store.db.execute("PRAGMA data_version").fetchone() != version:
            known, before, plan = _prepare(search, request, groups, photos)
        replaced = _replaced(request, plan, before)
        was_erased = not known and _was_erased(store, request.who)
        person = known or newcomers.add_unlisted(store, request.who)
        if request.consent and not person.consent:
            people.set_consent(store, person.id, request.consent)
            person = replace(person, consent=request.consent.isoformat())
        fresh = {
            number: _store_palm(store, person, number, plan, before.get(number), number in replaced)
            for number in sorted(plan.palms)
        }
        if added := sum(map(len, fresh.values())):
            audit.record(store, "enroll", person=person.id, images=added, replaced=sorted(replaced))
    palms, changes = frames.palms_of(store, person.id), []
    for palm in (palm for palm in palms if palm.number in fresh):
        summaries.make(store, palm.id)
        crops, number = _crops(store, palm, fresh[palm.number]), palm.number
        counts = len(fresh[number]), len(palm.frames)
        judged = side_of([crop.shown for crop in crops]), rate(crops)
        changes.append(
            PalmChange(number, *counts, number not in before, number in replaced, *judged)
        )
    set_aside = [(photo.path, why) for photo, why in plan.set_aside]
    new = [one.number for one in changes if one.side and one.added == one.total]
    others = [palm for palm in palms if new and palm.number != new[0]]
    warnings = [MIRRORED for palm in others if _mirrors(search, fresh[new[0]][0], palm)]
    total = len(before.keys() | plan.palms.keys())
    return Enrolment(person, not known, changes, set_aside, was_erased, total, warnings)


def _prepare(
    search: Search, request: Request, groups: list[list[Photo]], photos: Photos
) -> tuple[Person | None, dict[int, PalmRecord], Plan]:
    """The person if the site has them, their palms by number, and where the images go."""
    search.refresh()
    known = check(search.store, request)
    own = frames.palms_of(search.store, known.id) if known else []
    before = {palm.number: palm for palm in own}
    if request.replace_palm and request.replace_palm not in before:
        raise NotFoundError(f"this person has no palm {request.replace_palm}")
    plan = _plan(search, groups, [p for p in own if p.number != request.replace_palm], photos)
    _refuse_palms_of_others(search, plan, known)
    return known, before, plan


def _plan(
    search: Search, groups: list[list[Photo]], staying: list[PalmRecord], photos: Photos
) -> Plan:
    plan, unknown = Plan(), []
    for shown in groups:
        if palm := next((palm for palm in staying if _shows(search, shown, palm)), None):
            plan.palms.setdefault(palm.number, []).extend(shown)
        else:
            unknown.append(shown)
    free = [number for number in PALM_NUMBERS if all(palm.number != number for palm in staying)]
    usable, sizes = sum(map(_shots, groups)), list(map(_shots, unknown))
    by_number = judge(sizes, len(free), usable + len(photos.unusable), usable)
    sides = [side_of([photo.sample.crop.shown for photo in shown]) for shown in unknown]
    taken = [enrolled.side(search.store, palm) for palm in staying if free and any(sides)]
    by_side = one_of_each(sizes, sides, taken)
    for shown, one, other in zip(unknown, by_number, by_side, strict=True):
        if verdict := one or other:
            plan.set_aside += [(photo, verdict) for photo in shown]
        else:
            plan.palms[free.pop(0)] = shown
    for kept in plan.palms.values():
        for photo in _soft(kept):
            kept.remove(photo)
            plan.set_aside.append((photo, str(Reason.BLURRED)))
    return plan


def _shots(photos: list[Photo]) -> int:
    """One shot that a phone exported twice, as HEIC and JPEG, must not vouch for itself."""
    return len({photo.path.with_suffix("") for photo in photos})


def _soft(photos: list[Photo]) -> list[Photo]:
    """Those sharp enough for a search, but not worth keeping beside clearly sharper ones."""
    values = [sharpness(photo.sample.crop) for photo in photos]
    least = min(SOFT, SOFTER * max(values))
    return [photo for photo, value in zip(photos, values, strict=True) if value < least]


def _shows(search: Search, shown: list[Photo], palm: PalmRecord) -> bool:
    if {photo.frame.digest for photo in shown} & {frame.digest for frame in palm.frames}:
        return True
    known = search.palms[palm.id].open().templates if palm.id in search.palms else ()
    return any(search.recogniser.same_palm(p.sample, template) for p in shown for template in known)


def _mirrors(search: Search, photo: Photo, palm: PalmRecord) -> bool:
    """Nothing says which of the two is the mirrored one, so neither can be set aside."""
    with suppress(RetryError):
        sample = search.extractor.extract(photo.frame.pixels[:, ::-1].copy())
        known = templates.of_palm(search.store, palm.id)[-MIRROR_TRIES:]
        return any(search.recogniser.same_palm(sample, template) for template in known)
    return False


def _refuse_palms_of_others(search: Search, plan: Plan, person: Person | None) -> None:
    def owner(photo: Photo) -> Person | None:
        decision = search.decide(photo.sample, every_rival=True)
        if is_distinct(decision, person.id if person else None):
            plan.distinct.add(photo)
        return next((other for other in search.owners(decision) if other != person), None)

    for photo in (photo for kept in plan.palms.values() for photo in kept):
        if other := owner(photo):
            raise RefusedError(f"the palm in {photo.path.name} is already enrolled as {other}")
    for index, (photo, _) in enumerate(plan.set_aside):
        if other := owner(photo):
            plan.set_aside[index] = photo, f"this palm is already enrolled as {other}"


def _replaced(request: Request, plan: Plan, before: dict[int, PalmRecord]) -> set[int]:
    """The numbers of the palms whose frames go. Raises if the plan does not do what was asked."""
    if not plan.palms:
        full = any(why in (NO_ROOM, *SECOND.values()) for _, why in plan.set_aside)
        raise RefusedError(_why_nothing(plan), Remedy.CHOOSE_PALM if full else None)
    if request.replace_palm:
        if request.replace_palm not in plan.palms:
            raise RefusedError(f"the images show the other palm, not palm {request.replace_palm}")
        return {request.replace_palm}
    if request.replace and before and not plan.palms.keys() & before.keys():
        raise RefusedError("the images match no enrolled palm", Remedy.CHOOSE_PALM)
    return plan.palms.keys() & before.keys() if request.replace else set()


def _why_nothing(plan: Plan) -> str:
    advice = {ALONE: "no two of the images show the same palm; give several of each hand"}
    files: dict[str, list[str]] = {}
    for photo, why in plan.set_aside:
        files.setdefault(advice.get(why, why), []).append(photo.path.name)
    return ". ".join(f"{', '.join(names)}: {why}" for why, names in files.items())


def _store_palm(
    store: Store,
    person: Person,
    number: int,
    plan: Plan,
    before: PalmRecord | None,
    replacing: bool,
) -> list[Photo]:
    """Returns those that the palm did not have yet."""
    if before and replacing:
        frames.remove_palm(store, before.id)
    kept, photos = None if replacing else before, plan.palms[number]
    palm = kept.id if kept else frames.add_palm(store, person.id, number)
    stored = {frame.digest: frame for frame in kept.frames} if kept else {}
    for photo in photos:  # the original of a damaged frame takes its place
        if (same := stored.get(photo.frame.digest)) and same.damaged:
            frames.remove_frame(store, stored.pop(same.digest).id)
    fresh = [photo for photo in photos if photo.frame.digest not in stored]
    for photo in fresh:
        id = frames.add_frame(store, palm, photo.frame)
        templates.save(store, id, photo.sample.template)
        if photo in plan.distinct:
            distinct.record(store, [id])
    return fresh


def _crops(store: Store, palm: PalmRecord, fresh: list[Photo]) -> list[Crop]:
    digests = {photo.frame.digest for photo in fresh}
    earlier = [frame for frame in palm.frames if frame.digest not in digests]
    return enrolled.crops(store, palm.id, earlier) + [photo.sample.crop for photo in fresh]
