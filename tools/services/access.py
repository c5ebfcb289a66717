"""Revoking and reinstating people, and knowing where a revoked person can still get in."""

from collections.abc import Sequence
from dataclasses import dataclass

from device.formats.revocations import Ledger
from tools.common.errors import Remedy, SiteError
from tools.common.names import show_id
from tools.fleet import push, states
from tools.fleet.rounds import Outcome, networked
from tools.fleet.survey import survey, tell
from tools.services.actor import Actor
from tools.site.db.store import MOMENT, Store
from tools.site.doors.doors import Door, every_door
from tools.site.people import people, revocations
from tools.site.people.newcomers import second_records
from tools.site.people.people import Person
from tools.site.people.revocations import Withdrawal


@dataclass(frozen=True)
class Exposure:
    """What may be left of a revoked person's access at one door."""

    door: Door
    admits: bool  # unless it has just confirmed the revocation
    holds_templates: bool  # unless it has just confirmed a gallery without them
    on_record: bool  # the site's records say that its gallery holds them; otherwise it only may
    has_panel: bool | None  # a panel keeps card numbers itself; None if it is not known


@dataclass(frozen=True)
class Delivery:
    outcomes: list[Outcome]
    exposures: dict[Withdrawal, list[Exposure]]  # for each person, at every door
    unrecorded: str | None = None  # why the site could not record the revocations

    def check_recorded(self) -> None:
        if self.unrecorded:
            raise SiteError(
                f"the site could NOT RECORD the revocation: {self.unrecorded}. Any door that was "
                "reached keeps it, but no other will get it",
                Remedy.REPEAT,
            )

    @property
    def by_door(self) -> dict[Door, dict[Withdrawal, Exposure]]:
        found: dict[Door, dict[Withdrawal, Exposure]] = {}
        for person, exposures in self.exposures.items():
            for one in exposures:
                found.setdefault(one.door, {})[person] = one
        return found

    @property
    def in_force_at(self) -> list[Door]:
        return [door for door, at in self.by_door.items() if not any(e.admits for e in at.values())]

    @property
    def panel_warnings(self) -> list[str]:
        """A panel keeps its own list of cards, which no revocation reaches."""
        warnings = []
        for person, exposures in self.exposures.items():
            if person.card is None:
                continue
            card = f"card {person.card} of {person.name} ({show_id(person.id)})"
            if known := ", ".join(one.door.name for one in exposures if one.has_panel):
                warnings.append(f"The panel at {known} STILL ADMITS {card}: remove it there.")
            if unknown := ", ".join(one.door.name for one in exposures if one.has_panel is None):
                warnings.append(f"If {unknown} has an access panel, remove {card} there.")
        return warnings


def find(actor: Actor, who: str) -> Person:
    """The people service does the same, but takes a fifth of a second to load."""
    return people.find(actor.store, who)


def revoke(actor: Actor, *persons: Person) -> Delivery:
    """The doors are told at once, even if the site is busy or cannot be written."""
    store, fresh = actor.store, {person: revocations.fresh(person) for person in persons}
    gone = [revocations.withdrawal(store, person) for person in fresh]

    def record() -> None:
        for person, revocation in fresh.items():
            revocations.withdraw(store, person, revocation)

    if not store.try_writing(record, MOMENT):
        return deliver(actor, gone)
    ours = revocations.ledger(store) | Ledger(frozenset(fresh.values()))
    outcomes = tell(store, networked(store), ours)
    if reached := [one.door for one in outcomes if one.reached]:
        actor.feedback.note(f"Sent to {', '.join(door.name for door in reached)}. Recording it...")
    if not (failure := store.try_writing(record)):
        outcomes = survey(store, reached) + [one for one in outcomes if not one.reached]
    _name_second_records(actor, gone)
    return Delivery(outcomes, _exposures(store, gone, outcomes, ours), failure)


def reinstate(actor: Actor, person: Person) -> tuple[list[Outcome], bool]:
    """Undo a revocation, and push. Returns False as well if another copy's revocation stands."""
    with (store := actor.store).writing():
        revocations.reinstate(store, person)
        states.outdate_copies(store)
    outcomes = push.push(store, networked(store))
    return outcomes, person.id not in revocations.ledger(store).barred


def deliver(actor: Actor, gone: Sequence[Withdrawal], *, erased: bool = False) -> Delivery:
    """Send the revocations now. For `erased` people, send galleries without them too."""
    store = actor.store
    outcomes = survey(store, networked(store))
    if erased:
        push.deliver(store, outcomes)
    _name_second_records(actor, gone)
    return Delivery(outcomes, _exposures(store, gone, outcomes, revocations.ledger(store)))


def _name_second_records(actor: Actor, gone: Sequence[Withdrawal]) -> None:
    for notice in second_records(actor.store, ((one.id, one.name) for one in gone)):
        actor.feedback.note(notice.text, notice.remedy)


def _exposures(
    store: Store, gone: Sequence[Withdrawal], outcomes: list[Outcome], ours: Ledger
) -> dict[Withdrawal, list[Exposure]]:
    """Only what a door has said just now clears it: any record may be a restored copy's."""
    heard = {one.door.id: one for one in outcomes}
    exposures: dict[Withdrawal, list[Exposure]] = {one: [] for one in gone}
    for door in every_door(store):
        outcome, seen = heard.get(door.id) or Outcome(door), states.last_sighting(store, door)
        refused = states.refused(ours, outcome.revocations)
        current = outcome.reached and outcome.standing is states.SyncState.CURRENT
        cleared = current and outcome.status and "gallery" not in outcome.status.faults
        admitted = states.admitted_on_record(store, door)
        known = outcome.status or (seen.status if seen else door.settings)
        has_panel = known.output == "osdp" if known else None
        for one, listed in exposures.items():
            admits, on_record = one.id not in refused, one.id in admitted
            listed.append(Exposure(door, admits, not cleared, on_record, has_panel))
    return exposures
