"""Keeping doors up to date, over the network or by stick, and learning how they are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from device.formats.status import DoorStatus
from tools.common.errors import InvalidError, NotFoundError, Notice, Remedy
from tools.fleet import clocks, concerns, states, stick
from tools.fleet import push as pushing
from tools.fleet.gallery import Made
from tools.fleet.listing import Listings
from tools.fleet.rounds import Outcome, networked, turn
from tools.fleet.states import Sighting, SyncState
from tools.fleet.survey import survey
from tools.services import retention
from tools.services.actor import Actor
from tools.services.erasure import Erasures
from tools.site.db.store import Store
from tools.site.doors import doors, lockdowns
from tools.site.doors.doors import Door
from tools.site.people import revocations

BEHIND = Notice(
    "it has a gallery from a later or another copy of this site, and keeps it. Use that copy; or "
    "check the people here, and replace it",
    Remedy.OVERWRITE_BY_STICK,
)


@dataclass(frozen=True)
class Health:
    outcome: Outcome
    seen: Sighting | None  # just now, or when it last answered
    state: SyncState
    may_admit: frozenset[int]  # revoked people whom it has not confirmed that it refuses
    missed_lockdown: str | None  # when one was ordered that it has not confirmed

    @property
    def ok(self) -> bool:
        one, status = self.outcome, self.seen and self.seen.status
        troubled = not status or status.faults or status.alarms or one.door.former_key
        current = self.state is SyncState.CURRENT and abs(one.skew) <= clocks.DRIFT
        return one.ok and one.reached and current and not (troubled or self.unconfirmed)

    @property
    def unconfirmed(self) -> bool:
        return bool(self.may_admit or self.missed_lockdown)


def push(
    actor: Actor, names: Sequence[str] | None, *, overwrite: bool, set_clock: bool
) -> tuple[list[Outcome], list[Door]]:
    """Also returns the doors with no network that are not up to date."""
    chosen = doors.chosen(actor.store, names)
    reachable = [door for door in chosen if door.address or names]
    outcomes = pushing.push(actor.store, reachable, overwrite=overwrite, set_clock=set_clock)
    by_hand = [Outcome(door) for door in chosen if not door.address]
    _warn(actor.store, outcomes)
    healths = _healths(actor, by_hand, Listings())
    return outcomes, [one.outcome.door for one in healths if one.state != SyncState.CURRENT]


def sync(actor: Actor) -> tuple[list[Outcome], tuple[retention.Due, Erasures] | Notice | None]:
    """Push, pull the logs and purge. It does nothing while another sync is running.

    The outcomes tell of every alarm and fault, and of all that any door has yet to confirm.
    """
    store = actor.store
    with turn(store, "sync", seconds=0) as mine:
        if not mine:
            return [], None
        outcomes = pushing.push(store, networked(store))
        pushing.pull_logs(store, [one for one in outcomes if one.reached and not store.unwritable])
        for one in outcomes:
            if one.status:
                one.problems += _troubles(one, one.status)
        every = outcomes + [Outcome(door) for door in doors.every_door(store) if not door.address]
        _warn(store, every)
        return every, purge_if_sure(actor, outcomes)


def purge_if_sure(
    actor: Actor, outcomes: list[Outcome]
) -> tuple[retention.Due, Erasures] | Notice | None:
    """Purge, unless what the doors have said casts doubt on the date or on the site's records."""
    unheard = outcomes and not any(one.status for one in outcomes)
    behind = any(one.behind for one in outcomes)
    misdated = pushing.credit(outcomes) is clocks.Credit.DOUBTED
    if unheard or behind or misdated or actor.store.unwritable:
        return None
    return retention.purge_unattended(actor)


def status(actor: Actor, names: Sequence[str] | None) -> list[Health]:
    """Ask each door how it is. No door is changed."""
    chosen = doors.chosen(actor.store, names)
    reachable, listings = [door for door in chosen if door.address], Listings()
    heard = survey(actor.store, reachable, send=False, listings=listings)
    by_id = {one.door.id: one for one in heard}
    outcomes = [by_id.get(door.id) or Outcome(door) for door in chosen]
    _warn(actor.store, outcomes)
    return _healths(actor, outcomes, listings)


def write_stick(
    actor: Actor, folder: Path, names: Sequence[str] | None, *, overwrite: bool
) -> Iterator[tuple[Door, Made, Notice | None]]:
    """Write a bundle for each named door, or for each that has no network."""
    store = actor.store
    if not (chosen := [door for door in doors.chosen(store, names) if names or not door.address]):
        raise InvalidError("every door has a network address: name those that the stick is for")
    for door in chosen:
        made = stick.write(store, door, folder, overwrite=overwrite)
        behind = not overwrite and states.sync_state(store, door) is SyncState.SITE_BACKWARDS
        yield door, made, BEHIND if behind else None


def read_stick(actor: Actor, folder: Path) -> tuple[list[Outcome], list[Outcome]]:
    """Returns what doors have put on the stick, and what came of passing their revocations on."""
    store, before = actor.store, revocations.ledger(actor.store)
    read = [one for door in doors.chosen(store, None) if (one := stick.read(store, door, folder))]
    if not read:
        raise NotFoundError(f"no door has written to {folder}", Remedy.CARRY_STICK)
    for one in read:
        one.problems += [BEHIND] * one.behind
        one.warnings += _troubles(one, one.status) if one.status else []
    _warn(store, read)
    return read, survey(store, networked(store)) if revocations.ledger(store) != before else []


def _healths(actor: Actor, outcomes: list[Outcome], listings: Listings) -> list[Health]:
    store, found = actor.store, []
    for one in outcomes:
        state = states.sync_state(store, door := one.door, listings.fingerprint)
        if state is SyncState.CURRENT and states.lacks_revocations(store, door):
            state = SyncState.STALE
        seen, may_admit = states.last_sighting(store, door), states.may_admit(store, door)
        found.append(Health(one, seen, state, may_admit, lockdowns.missed(store, door)))
    return found


def _warn(store: Store, outcomes: list[Outcome]) -> None:
    for one in outcomes:
        one.warnings += concerns.unconfirmed(store, one.door)


def _troubles(one: Outcome, status: DoorStatus) -> list[Notice]:
    """Its alarms and faults, but for those that have been told already."""
    told = tuple(problem.text for problem in one.problems)
    return [trouble for trouble in concerns.troubles(status) if not trouble.text.endswith(told)]
