"""Bringing doors up to date: their revocations first, then clock and gallery, and their logs."""

import io
import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import BinaryIO, cast

from pydantic import TypeAdapter, ValidationError

from device.formats import control
from device.formats.control import ControlError
from device.formats.envelope import LARGEST_PART
from device.formats.members import Terms
from device.formats.messages import Payload, RefusalError
from device.formats.status import DoorStatus
from device.pipeline.recipe import RECIPE
from tools.common.errors import DoorError, Notice, Remedy
from tools.common.names import name_some
from tools.fleet import clocks, gallery_versions, states
from tools.fleet.clocks import Clock, Credit, Step
from tools.fleet.gallery import Made
from tools.fleet.link import Link, connect
from tools.fleet.listing import Listings
from tools.fleet.rounds import DAY, Outcome, in_parallel, turn
from tools.fleet.states import SyncState
from tools.fleet.survey import survey
from tools.logs.store import pull
from tools.site.db.store import Store
from tools.site.doors import identity
from tools.site.doors.doors import Door
from tools.site.palms import frames
from tools.site.people import people, revocations
from tools.site.people.admission import known_to, members_of, rules_of
from tools.site.privacy import audit

GALLERIES_AT_ONCE = 8  # each waits on this computer's disk while it is sent


def push(
    store: Store, doors: Sequence[Door], *, overwrite: bool = False, set_clock: bool = False
) -> list[Outcome]:
    """`overwrite` replaces another copy's gallery. `set_clock` vouches for this computer's time."""
    outcomes = survey(store, doors, listings=(listings := Listings()))
    computer = Credit.CONFIRMED if set_clock else None
    deliver(store, outcomes, overwrite=overwrite, computer=computer, listings=listings)
    return outcomes


def deliver(
    store: Store,
    surveyed: list[Outcome],
    *,
    overwrite: bool = False,
    computer: Credit | None = None,
    listings: Listings | None = None,
) -> None:
    """`computer` is the credit of this computer's clock, if more than these doors have a say."""
    if store.unwritable:  # the survey has said so, and no gallery can be made
        return
    delivery = _Delivery(computer or credit(surveyed), overwrite, listings or Listings())
    with turn(store, "push"):  # so that a gallery with a higher number is never the staler one
        reached = [outcome for outcome in surveyed if outcome.reached]
        in_parallel(store, reached, delivery.to, GALLERIES_AT_ONCE)


def credit(surveyed: list[Outcome]) -> Credit:
    """What the doors make of this computer's clock."""
    return clocks.credit(Clock(one.status.time_source, one.skew) for one in surveyed if one.status)


def pull_logs(store: Store, outcomes: Sequence[Outcome]) -> None:
    """Fills in each outcome's `intake`, or else `offline` or `problems`."""

    def work(own: Store, outcome: Outcome) -> None:
        with connect(own, outcome.door) as link:
            outcome.intake += pull(own, outcome.door, link.events)

    in_parallel(store, outcomes, work)


@dataclass(frozen=True)
class _Delivery:
    computer: Credit
    overwrite: bool
    listings: Listings
    # Threads would only take turns. One by one, each gallery is sent while the next is made.
    making: threading.Lock = field(default_factory=threading.Lock)
    making_part: threading.Lock = field(default_factory=threading.Lock)  # waits for no whole one

    def to(self, store: Store, outcome: Outcome) -> None:
        assert outcome.status
        step = clocks.step(Clock(outcome.status.time_source, outcome.skew), self.computer)
        if step is Step.SET:
            _set_clock(store, outcome)
        elif step is Step.ASK:
            outcome.problems.append(_clock_question(store, outcome.status, outcome.skew))
        # Another push may have come first.
        outcome.standing = states.sync_state(store, outcome.door, self.listings.fingerprint)
        if outcome.standing is SyncState.CURRENT:
            return
        released_0_2_0 = outcome.status.accepts_prints is None  # it reads formats up to 2
        if outcome.status.recipe != RECIPE or released_0_2_0:
            raise DoorError(
                f"it runs version {outcome.status.version}, which cannot read this site's "
                "galleries",
                Remedy.UPGRADE_DOOR,
            )
        if self.computer is Credit.DOUBTED and outcome.status.time_source and outcome.skew < -DAY:
            raise DoorError("no gallery was sent: its date would make the door doubt its clock")
        if outcome.behind:
            self._warn_of_loss(store, outcome, outcome.status)
        self._send_gallery(store, outcome, outcome.status)

    def _warn_of_loss(self, store: Store, outcome: Outcome, status: DoorStatus) -> None:
        with connect(store, outcome.door) as link:
            change = differences(store, outcome.door, link)
        if not self.overwrite:
            gallery = status.gallery
            made = f", made {identity.local_time(store, gallery.made_at)}" if gallery else ""
            raise DoorError(
                f"this site has gone backwards, or is a second copy: it did not make the door's "
                f"gallery {status.latest_gallery}{made}. Its own {change}. Use the newer copy; "
                "or put those people right here, and replace it",
                Remedy.OVERWRITE,
            )
        outcome.notes.append(f"in place of another copy's gallery, this one {change}")

    def _send_gallery(self, store: Store, outcome: Outcome, status: DoorStatus) -> None:
        door = outcome.door
        sent = self._send_part(store, outcome) if outcome.standing is SyncState.STALE else None
        made, status = sent or self._send_whole(store, outcome, status.latest_gallery)
        outcome.status = status
        with store.writing():
            states.record(store, door, status)
            audit.record(store, "push", door=door.name, gallery=made.number, over=outcome.behind)
        if outcome.standing is SyncState.DOOR_BACKWARDS:
            outcome.notes.append("it had gone back to an earlier gallery")
        outcome.sent, outcome.standing = (
            made,
            states.sync_state(store, door, self.listings.fingerprint),
        )
        if failure := status.faults.get("gallery"):
            outcome.problems.append(Notice(failure))

    def _send_part(self, store: Store, outcome: Outcome) -> tuple[Made, DoorStatus] | None:
        """None if the door needs a whole gallery, which also mends whatever made it refuse."""
        door, part = outcome.door, io.BytesIO()
        with connect(store, door) as link, suppress(RefusalError):
            held = link.holdings()
            with _reading_palms(store, outcome, self.making_part):
                made = gallery_versions.issue_part(store, door, held, part, self.listings)
            if made and part.tell() <= LARGEST_PART:
                return made, link.install_part(part.getvalue())
        return None

    def _send_whole(self, store: Store, outcome: Outcome, after: int) -> tuple[Made, DoorStatus]:
        door = outcome.door
        with tempfile.TemporaryFile(dir=store.folder) as file:
            with _reading_palms(store, outcome, self.making):
                made = gallery_versions.issue(store, door, cast(BinaryIO, file), after)
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            replaces = None if outcome.behind else gallery_versions.lineage(store, door)
            with connect(store, door) as link:
                return made, link.install(Payload(file, size), replaces)


@contextmanager
def _reading_palms(store: Store, outcome: Outcome, lock: threading.Lock) -> Iterator[None]:
    """Holds the lock, and warns of the frames that are found to be damaged meanwhile."""
    with lock:
        aside = frames.damaged(store)
        yield
        found = (frame for frame in frames.damaged(store) if frame not in aside)
        outcome.warnings += [Notice(str(frame), Remedy.REPAIR) for frame in found]


def _set_clock(store: Store, outcome: Outcome) -> None:
    assert outcome.status
    with connect(store, outcome.door) as link:
        status = link.order(control.SetTime(to=datetime.now(UTC)))
    states.record(store, outcome.door, status)
    if not outcome.status.time_source or abs(outcome.skew) > clocks.DRIFT:
        was = clocks.in_words(outcome.skew) if outcome.status.time_source else "not trusted"
        outcome.notes.append(f"set its clock, which was {was}")
        audit.record(store, "set clock", door=outcome.door.name, skew=round(outcome.skew))
    outcome.status, outcome.skew = status, 0


def _clock_question(store: Store, status: DoorStatus, skew: float) -> Notice:
    if status.time_source == "system":
        return Notice(
            f"its clock follows a time server, and is {clocks.in_words(skew)} by this computer's: "
            "correct the one that is wrong"
        )
    state = clocks.in_words(skew) if status.time_source else "not trusted"
    return Notice(
        f"its clock is {state}, and was not set, as this computer's may be wrong. "
        f"If it is {identity.local_time(store, datetime.now(UTC))} at the site",
        Remedy.CONFIRM_CLOCK,
    )


def differences(store: Store, door: Door, link: Link) -> str:
    try:
        theirs = TypeAdapter(dict[int, Terms]).validate_json(link.ask(control.Members())[1])
    except ValidationError as error:
        raise ControlError("its list of members cannot be read") from error
    ours = known_to(store, members_of(store, door.id), rules_of(store, door.id))
    changes = {
        "drops": theirs.keys() - ours.keys() - revocations.ledger(store).barred,
        "lets in": ours.keys() - theirs.keys(),
        "changes the card, PIN, dates or hours of": {
            id for id in ours.keys() & theirs.keys() if ours[id] != theirs[id]
        },
    }
    told = [
        f"{verb} {name_some(people.labels(store, sorted(ids)))}"
        for verb, ids in changes.items()
        if ids
    ]
    return "; ".join(told) or "has the same people, but other palms, rules, training or time zone"
