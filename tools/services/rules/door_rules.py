"""Setting when a door stands unlocked, and what it asks of those who come to it."""

from device.formats.members import DAY, HOLIDAY, Hours
from device.formats.rules import DoorRules
from device.formats.rules import Mode as Mode
from tools.common.errors import ConflictError, InvalidError, Remedy
from tools.common.names import name_some
from tools.fleet import states
from tools.services.actor import Actor
from tools.site.db.store import Store
from tools.site.doors import identity, rules
from tools.site.doors.doors import Door
from tools.site.people import admission, people
from tools.site.people.hours import both, either, outside, show_hours
from tools.site.privacy import audit

EVERY_MINUTE: Hours = ((0, HOLIDAY + DAY),)
HOLIDAYS: Hours = ((HOLIDAY, HOLIDAY + DAY),)
MEANINGS = {
    Mode.PALM: "a palm",
    Mode.ANY: "a palm, a card or a PIN",
    Mode.PALM_AND_PIN: "a palm and a PIN",
    Mode.PALM_AND_CARD: "a palm and a card",
}
SECOND_FACTORS = {Mode.PALM_AND_PIN: "PIN", Mode.PALM_AND_CARD: "card"}


def of_door(actor: Actor, door: Door) -> DoorRules:
    return rules.of_door(actor.store, door.id)


def set_schedule(actor: Actor, door: Door, hours: Hours | None, *, first_in: bool) -> DoorRules:
    """Have a door stand unlocked in these hours, in place of any that it had."""
    store, schedule = actor.store, EVERY_MINUTE if hours is None else hours
    first_in = first_in and bool(schedule)
    if schedule:
        _refuse_panel(store, door, "when it is unlocked")
        identity.time_zone(store)  # from here on it stays, wherever this computer travels
    with store.writing():
        shown = show_hours(hours)
        audit.record(store, "door schedule", door=door.name, hours=shown, first_in=first_in)
        return rules.change(store, door.id, schedule=schedule, first_in=first_in)


def set_mode(actor: Actor, door: Door, mode: Mode, hours: Hours | None) -> DoorRules:
    """Set a door's mode for all times, or for some hours while the other hours keep theirs.

    Hours that ask for more than the door otherwise does take in the whole of each holiday, unless
    they name holidays themselves: an empty building must not ask for less than it does at night.
    """
    store = actor.store
    if hours == ():
        raise InvalidError("a mode needs some hours: without any, it holds at all times")
    if mode is not Mode.PALM:
        _refuse_panel(store, door, "cards and PINs")
        _check_keypad(actor, door)
    with store.writing():
        if hours is None:
            changed = rules.change(store, door.id, mode=mode, timed_modes=())
        else:
            changed = rules.change(store, door.id, timed_modes=_overlay(store, door, mode, hours))
        audit.record(store, "door mode", door=door.name, mode=mode.value, hours=show_hours(hours))
    _name_those_shut_out(actor, door, mode)
    if mode is Mode.ANY:
        members = admission.members_of(store, door.id).values()
        if cards := sum(terms.card is not None for terms in members):
            actor.feedback.note(
                f"Card numbers that open {door.name} by themselves in that mode: {cards}."
            )
    return changed


def _overlay(store: Store, door: Door, mode: Mode, hours: Hours) -> list[tuple[Hours, Mode]]:
    before = rules.of_door(store, door.id)
    if not both(hours, HOLIDAYS):
        hours = either([hours, _holidays_taken(before, mode)]) or ()
    timed = {one: both(spans, outside(hours)) for spans, one in before.timed_modes}
    timed[mode] = either([timed.get(mode, ()), hours])
    return [(spans, one) for one, spans in timed.items() if spans and one is not before.mode]


def _holidays_taken(before: DoorRules, mode: Mode) -> Hours:
    if mode in SECOND_FACTORS:
        return HOLIDAYS
    if mode is Mode.PALM and before.mode is Mode.ANY:
        timed = either([spans for spans, _ in before.timed_modes]) or ()
        return both(HOLIDAYS, outside(timed)) or ()
    return ()


def _refuse_panel(store: Store, door: Door, what: str) -> None:
    known = door.settings or (seen.status if (seen := states.last_sighting(store, door)) else None)
    if known and known.output == "osdp":
        raise ConflictError(f"{door.name} has an access panel, which decides {what}: set it there")


def _check_keypad(actor: Actor, door: Door) -> None:
    """Refuse a door that was configured without one. Of one paired by hand, less is known."""
    if door.settings and not door.settings.keypad.port:
        raise ConflictError(f"{door.name} has no keypad", Remedy.ADD_KEYPAD)
    seen = states.last_sighting(actor.store, door)
    if not door.settings and seen and not seen.status.keypad:
        actor.feedback.note(f"warning: {door.name} had no keypad when it was last seen.")


def _name_those_shut_out(actor: Actor, door: Door, mode: Mode) -> None:
    if not (factor := SECOND_FACTORS.get(mode)):
        return
    store = actor.store
    lacking = [
        person
        for person, terms in admission.members_of(store, door.id).items()
        if (terms.pin if mode is Mode.PALM_AND_PIN else terms.card) is None
        and people.has_palm(store, person)
    ]
    if names := name_some(people.labels(store, lacking)):
        remedy = Remedy.DRAW_PIN if mode is Mode.PALM_AND_PIN else Remedy.GIVE_CARD
        actor.feedback.note(
            f"These have no {factor}, and cannot pass in that mode: {names}", remedy
        )
