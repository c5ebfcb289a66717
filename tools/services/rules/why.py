"""Whether a person would pass a door, by the door's own policy, and which rule decides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from device.daemon.access import opening_hours, policy
from device.daemon.access.policy import Credential, DoorState, Outcome, Recognition, Rights, Verdict
from device.formats.members import LARGEST_CARD, Terms
from device.formats.rules import Mode
from device.formats.status import DoorStatus
from tools.common.errors import Notice, Remedy
from tools.fleet import concerns, states
from tools.fleet.states import SyncState
from tools.services.actor import Actor
from tools.site.db.store import Store
from tools.site.doors import holidays, identity
from tools.site.doors.doors import Door
from tools.site.people import admission, groups, people, pins, records
from tools.site.people.cards import too_large
from tools.site.people.hours import show_hours
from tools.site.people.people import Person
from tools.site.people.records import Record
from tools.site.people.validity import show_when

NAMES = {Credential.PALM: "palm", Credential.CARD: "card", Credential.PIN: "PIN"}
RULES = {
    "revoked": "They are revoked.",
    "lockdown": "The door is locked down.",
    "tamper": "The door's housing has been opened, and the alarm is not cleared.",
    "revocations_lost": "The door has lost its list of revocations.",
    "ring_unproved": "The door takes no palm until its self-test has proved the ring light.",
    "clock_untrusted": "The door does not trust its clock, and they have dates or hours.",
    "outside_hours": "That is outside their hours.",
    "no_card": "The door has an access panel, and they have no card number to send to it.",
    "card_too_large": "Their card number is too large for the door's access panel.",
}


@dataclass(frozen=True)
class Answer:
    at: datetime
    reason: str | None  # as a door logs it, or `not_admitted` or `no_credential`; None to pass
    rule: str  # the one that decides, in words
    limits: list[str]  # the hours that apply to them at this door
    mode: Mode
    ways: list[str]  # by which they can pass, such as "palm and PIN"
    standing: SyncState
    notices: list[Notice]


def why(
    actor: Actor,
    person: Person,
    door: Door,
    at: datetime | None = None,
    standing: SyncState | None = None,
) -> Answer:
    """`at` is on the site's wall clock. Without it, the door's last known troubles count too.

    Give the door's `standing` if it is known, since working it out reads everyone's record.
    """
    store, zone = actor.store, identity.time_zone(actor.store)
    local = at.replace(tzinfo=zone) if at else datetime.now(zone)
    standing = standing or states.sync_state(store, door)
    with store.reading():
        status = seen.status if (seen := states.last_sighting(store, door)) else None
        lasting = _lasting_state(store, door, status)
        last_known = _with_troubles(lasting, status)
        state = lasting if at else last_known
        door_time = local if at or not status or status.time_source else None
        record = records.of_person(store, person)
        own = admission.members_of(store, door.id, only=person.id).get(person.id)
        rights = Rights(own, person.revoked)

        needed = sorted(policy.required(door_time, state), key=list(Credential).index)
        held = _credentials(store, person, rights.terms, door)
        tries = [needed] if needed else [[one] for one in held or [Credential.PALM]]
        verdicts = [(way, _present(person, way, rights, door_time, state)) for way in tries]
        granted = [way for way, verdict in verdicts if verdict.outcome is Outcome.GRANTED]
        ways = [_in_words(way) for way in granted if set(way) <= set(held)]
        reason = None if ways else "no_credential" if granted else verdicts[0][1].reason
        reason = "not_admitted" if reason == "removed" else reason

        if reason == "no_credential":
            rule = _lack(needed, held)
        elif reason:
            rule = _refusal(store, reason, record, door, local)
        else:
            how = "They are a visitor here" if record.visitor else "The door admits their group"
            rule = f"{how}, and they can pass by {' or by '.join(ways)}."
        limits = list(_limits(store, record, door)) if rights.terms else []
        notices = list(_doubts(store, door, standing, status, last_known if at else None))
        notices += _keypad(door, status, rights.terms, needed, held)
        notices += _schedule(door, door_time, state, status, now=at is None)
    mode = Mode.PALM if state.has_panel else state.rules.mode_at(local)
    return Answer(local, reason, rule, limits, mode, ways, standing, notices)


def _lasting_state(store: Store, door: Door, status: DoorStatus | None) -> DoorState:
    largest = cards.largest_number if (cards := door.card_format) else None
    if not door.settings and status and status.output == "osdp":
        largest = LARGEST_CARD  # paired by hand: its format is not known here
    return DoorState(largest_card=largest, rules=admission.rules_of(store, door.id))


def _with_troubles(state: DoorState, status: DoorStatus | None) -> DoorState:
    if not status:
        return state
    return replace(
        state,
        tampered="tamper" in status.alarms,
        revocations_lost="revocations" in status.faults,
        lockdown=status.lockdown,
        ring_unproved="ring" in status.faults,
    )


def _credentials(store: Store, person: Person, terms: Terms | None, door: Door) -> list[Credential]:
    has = {
        Credential.PALM: people.has_palm(store, person.id),
        Credential.CARD: bool(terms and terms.card is not None and not _misfit(terms, door)),
        Credential.PIN: pins.has_pin(store, person.id),
    }
    return [credential for credential, held in has.items() if held]


def _misfit(terms: Terms | None, door: Door) -> str | None:
    """Why the door's keypad can never read their card number, if so."""
    read = door.keypad_format
    return too_large(terms.card, door, read) if terms and read else None


def _keypad(
    door: Door,
    status: DoorStatus | None,
    terms: Terms | None,
    needed: list[Credential],
    held: list[Credential],
) -> Iterator[Notice]:
    if (not needed or Credential.CARD in needed) and (misfit := _misfit(terms, door)):
        yield Notice(f"Their {misfit}")
    if set(needed or held) - {Credential.PALM} and status and "keypad" in status.faults:
        fault = status.faults["keypad"]
        yield Notice(f"{door.name} took no card or PIN when it was last seen, because {fault}")


def _present(
    person: Person, way: list[Credential], rights: Rights, local: datetime | None, door: DoorState
) -> Verdict:
    """The door's verdict on these credentials, shown one after another."""
    verdict = Verdict(Outcome.AWAITING_SECOND_FACTOR)
    for credential in way:
        if verdict.outcome is Outcome.AWAITING_SECOND_FACTOR:
            shown = Recognition(person.id, credential=credential)
            verdict = policy.decide(shown, rights, local, door, verdict.shown)
    return verdict


def _in_words(credentials: Sequence[Credential], joint: str = " and ") -> str:
    return joint.join(NAMES[one] for one in credentials)


def _lack(needed: list[Credential], held: list[Credential]) -> str:
    if not needed:
        return "They have no palm enrolled, no card and no PIN."
    lacking = _in_words([one for one in needed if one not in held], " and no ")
    return f"The door asks for a {_in_words(needed, ' and a ')} then, and they have no {lacking}."


def _refusal(store: Store, reason: str, record: Record, door: Door, local: datetime) -> str:
    if reason == "not_admitted" and record.visitor:
        return "They are a visitor, and this is not one of their doors."
    if reason == "not_admitted":
        admitted = ", ".join(groups.of_door(store, door.id)) or "nobody"
        return f"They are in no group that the door admits. It admits {admitted}."
    if reason == "not_yet_valid" and record.first_day:
        return f"Their access begins on {show_when(record.first_day)}."
    if reason == "expired" and record.last_day:
        return f"Their access runs only until {show_when(record.last_day)}."
    if reason == "holiday":
        name = next(one.name for one in holidays.every(store) if one.day == local.date())
        return f"It is a holiday{f' ({name})' * bool(name)}, and their hours do not take it in."
    return RULES.get(reason, f"The door refuses with the reason {reason}.")


def _limits(store: Store, record: Record, door: Door) -> Iterator[str]:
    if record.hours is not None:
        yield f"Their own hours: {show_hours(record.hours)}"
    admitted = [] if record.visitor else groups.of_door(store, door.id)
    for group in groups.every_group(store):
        if group.name in admitted and (group.id == groups.EVERYONE or group.name in record.groups):
            yield f"Hours of the group {group.name}: {show_hours(group.hours)}"


def _doubts(
    store: Store,
    door: Door,
    standing: SyncState,
    status: DoorStatus | None,
    left_out: DoorState | None,
) -> Iterator[Notice]:
    """Why the door itself may answer otherwise."""
    remedy = Remedy.PUSH if door.address else Remedy.SEND_STICK
    if standing is SyncState.UNKNOWN:
        yield Notice(f"{door.name} has not confirmed that it has these records", remedy)
    elif standing is not SyncState.CURRENT or states.lacks_revocations(store, door):
        yield Notice(
            f"{door.name} does not have these records yet, and may decide otherwise", remedy
        )
    if missed := concerns.missed_lockdown(store, door):
        yield Notice(f"{door.name}: {missed.text}", missed.remedy)
    if left_out and left_out.lock_reason:
        yield Notice(f"While it lasts, nobody passes. {RULES[left_out.lock_reason]}")
    if status and status.observe_only:
        yield Notice(f"{door.name} only observes: it logs its decisions, and unlocks for nobody")
    if status and not status.serving:
        yield Notice(f"{door.name} was out of service when it was last seen")
    if status and status.output == "osdp":
        yield Notice(f"{door.name} has an access panel, whose own rules apply as well")


def _schedule(
    door: Door, local: datetime | None, state: DoorState, status: DoorStatus | None, *, now: bool
) -> list[Notice]:
    circumstances = opening_hours.Circumstances()
    if status and local:
        seen_on = status.time.astimezone(local.tzinfo).date()
        circumstances = opening_hours.Circumstances(
            observe_only=status.observe_only,
            in_service=status.serving or not now,
            locked_day=seen_on if status.locked_today else None,
        )
    if (locked := opening_hours.why_locked(local, state, circumstances)) not in (None, "first_in"):
        return []
    once = ", once a member has come" * bool(locked)
    return [Notice(f"By its schedule, {door.name} stands unlocked for anyone then{once}")]
