"""Adding, replacing, upgrading, configuring, testing and removing doors, as root on each."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from device.formats import control
from tools.common.errors import ConflictError, DoorError, NotFoundError, Remedy, SiteError, about
from tools.common.names import name_some
from tools.fleet import states
from tools.fleet.link import connect
from tools.fleet.provision import settings
from tools.fleet.provision.claims import Claim
from tools.fleet.provision.session import Passwords, Session, as_root
from tools.fleet.provision.setup import Order, address_of, set_up, visit
from tools.fleet.push import pull_logs, push
from tools.fleet.rounds import Outcome, networked
from tools.fleet.ssh import HostKeyError
from tools.fleet.survey import survey
from tools.services.actor import Actor
from tools.site.doors import doors, identity
from tools.site.doors.address import parse_address
from tools.site.doors.doors import Door
from tools.site.people import groups
from tools.site.privacy import audit, copies


@dataclass(frozen=True)
class Selftest:
    passed: bool
    lines: list[str]


@dataclass(frozen=True)
class Commissioned:
    door: Door
    outcomes: list[Outcome]  # of its first push
    selftest: Selftest | None
    locked_down: bool = False


def add(
    actor: Actor,
    name: str,
    address: str,
    changes: settings.Changes,
    admitted: Sequence[str] | None,
    *,
    take_over: bool,
    overwrite: bool,
    test: bool,
) -> Commissioned:
    """Install, pair, configure, push and test. It is safe to repeat."""
    store, name = actor.store, doors.known_or_new_name(actor.store, name)
    parse_address(address)  # every mistake is found before a password is asked for
    wanted = None if admitted is None else [groups.find(store, one).name for one in admitted]
    identity.time_zone(store)
    order = Order("add", Claim(name, take_over=take_over), changes, overwrite, test)
    _learn_revocations(actor)
    with about(name), as_root(address, Passwords(actor.feedback)) as session:
        door = set_up(store, session, order)
        if wanted is not None:
            groups.set_door_groups(store, door.id, wanted)
        outcomes = push(store, [door], overwrite=overwrite)
        return Commissioned(door, outcomes, _selftest(session) if test else None)


def replace(
    actor: Actor,
    known: Door,
    address: str | None,
    changes: settings.Changes,
    confirm_host_key: Callable[[str], None],
    *,
    take_over: bool,
    test: bool,
) -> Commissioned:
    """Bring a door back on a new card, in lockdown if it was.

    If its ssh host key has changed, `confirm_host_key` is given the host, and raises to refuse.
    """
    store, address, passwords = actor.store, address or address_of(known), Passwords(actor.feedback)
    order = Order(
        "replace", Claim(known.name, new_card=True, take_over=take_over), changes, test=test
    )
    for old in _learn_revocations(actor):
        if old.door.id == known.id and old.reached:
            pull_logs(store, [old])
            for remark in old.remarks:
                actor.feedback.note(f"{known.name}: {remark.text}", remark.remedy)
    seen = states.last_sighting(store, known)
    with about(known.name), ExitStack() as stack:
        try:
            session = stack.enter_context(as_root(address, passwords))
        except HostKeyError as changed:
            confirm_host_key(changed.host)
            changed.forget()
            session = stack.enter_context(as_root(address, passwords))
        door = set_up(store, session, order)
        if locked_down := bool(seen and seen.status.lockdown):
            with connect(store, door) as link:
                link.order(control.Lockdown(on=True))
        outcomes = push(store, [door])
        return Commissioned(door, outcomes, _selftest(session) if test else None, locked_down)


def upgrade(
    actor: Actor, names: Sequence[str] | None, *, overwrite: bool
) -> Iterator[tuple[Door, list[Outcome] | SiteError]]:
    """Upgrade one door after another. Yields each with the result of its push, or its failure."""
    store, passwords = actor.store, Passwords(actor.feedback)
    if not (chosen := doors.chosen(store, names) if names else networked(store)):
        raise NotFoundError("no door has an address", Remedy.ADD_DOOR)
    for door in chosen:
        try:
            with about(door.name), as_root(address_of(door), passwords) as session:
                order = Order("upgrade", Claim(door.name), overwrite=overwrite)
                door = set_up(store, session, order)
        except SiteError as error:
            yield door, error
        else:
            yield door, push(store, [door], overwrite=overwrite)


def selftest(actor: Actor, door: Door) -> Selftest:
    with about(door.name), visit(actor.store, door, Passwords(actor.feedback)) as (session, _):
        return _selftest(session)


def configure(actor: Actor, door: Door, changes: settings.Changes) -> tuple[bool, list[str]]:
    """Returns whether it was restarted, and its faults. The door's own file is what counts."""
    store = actor.store
    with about(door.name):
        if door.config:
            settings.changed(door.config, changes)  # a mistake needs no password to be found
        with visit(store, door, Passwords(actor.feedback)) as (session, facts):
            config = settings.changed(facts.config or door.config or "", changes)
            changed = bool(session.ask("configure", config=config))
            with store.writing():
                doors.set_config(store, door, config)
                audit.record(store, "door configure", door=door.name, changes=changes)
            if facts.old:
                waiting = "Settings for the ring light take effect only in the new version"
                actor.feedback.note(waiting, Remedy.UPGRADE_DOOR)
            return changed, session.inspect().faults


def remove(actor: Actor, door: Door, *, force: bool, uninstall: bool = False) -> bool:
    """Pull its log, wipe it and forget it. Returns False if `force` forgot it without a wipe."""
    store, note, wiped = actor.store, actor.feedback.note, True
    if not (door.address or force):
        raise ConflictError(
            f"{door.name} has no network address, so it cannot be wiped from here, and stays on "
            "the site",
            Remedy.WIPE_BY_HAND,
        )
    try:
        with visit(store, door, Passwords(actor.feedback)) as (session, facts):
            has_state = facts.key or facts.site_key  # or else an earlier try has wiped it
            if has_state and (reason := _pull(actor, door)):
                if not force:
                    raise DoorError(f"its log could not be pulled first: {reason}")
                note(f"The rest of its log is lost: {reason}")
            session.ask("uninstall" if uninstall else "wipe")
    except SiteError as error:
        remedy = None if error.remedy is Remedy.ADD_DOOR else error.remedy  # it is leaving
        note(f"{door.name} was NOT wiped, and may still admit its people: {error}", remedy)
        if not force:
            raise DoorError("it stays on the site", Remedy.FORCE_REMOVAL) from error
        if reason := _pull(actor, door):  # which needs no sudo
            note(f"The rest of its log stays on its card: {reason}")
        wiped = False
    with store.writing():
        store.db.execute("DELETE FROM doors WHERE id = ?", (door.id,))
        if not wiped:
            copies.remember(store, "gallery", f"the door {door.name}, removed without being wiped")
        audit.record(store, "door remove", door=door.name, wiped=wiped)
    return wiped


def _learn_revocations(actor: Actor) -> list[Outcome]:
    """A new card remembers no revocation, and this site may be a backup that lacks some."""
    outcomes = survey(actor.store, networked(actor.store))
    for one in outcomes:
        if one.adopted:
            actor.feedback.note(f"{one.door.name} knew of revocations: {name_some(one.adopted)}.")
    if ahead := ", ".join(one.door.name for one in outcomes if one.behind):
        behind = f"This site is behind {ahead}, so its groups and dates may be too"
        actor.feedback.note(behind, Remedy.PUSH)
    return outcomes


def _selftest(session: Session) -> Selftest:
    result = session.ask("selftest")
    return Selftest(result["passed"], result["lines"])


def _pull(actor: Actor, door: Door) -> str:
    """Fetch its log, and any revocation that only it knows. Returns why that failed, if it did."""
    outcome, *_ = survey(actor.store, [door])
    if outcome.reached:
        pull_logs(actor.store, [outcome])
    return "; ".join(one.text for one in (outcome.offline, *outcome.problems) if one)
