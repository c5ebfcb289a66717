"""From whatever a machine is to a working door of this version. Each step can be repeated."""

import hashlib
import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import BinaryIO, cast

from device.formats.envelope import Edition
from tools.common.errors import ConflictError, DoorError, Remedy
from tools.fleet import gallery_versions
from tools.fleet.provision import claims, libraries, package, settings
from tools.fleet.provision.claims import Claim
from tools.fleet.provision.session import Facts, Passwords, Session, as_root, guard_sudo
from tools.fleet.rounds import turn
from tools.fleet.survey import survey
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.doors.doors import Door
from tools.site.doors.identity import site_key
from tools.site.privacy import audit


@dataclass(frozen=True)
class Order:
    command: str  # for the audit trail
    claim: Claim
    changes: settings.Changes = field(default_factory=dict)
    overwrite: bool = False  # a gallery that another copy of the site made
    test: bool = True  # whether the door may stop for a self-test


def set_up(store: Store, session: Session, order: Order) -> Door:
    """Leaves the door running, paired and linked. A push does the rest.

    A door whose ring light is not ready keeps its old version. It is paired and linked all the
    same, so that revocations reach it, and then DoorError is raised.
    """
    installer, name = session.passwords.installer, order.claim.name
    facts = _checked(store, session, order.claim)
    known = doors.look_up(store, name)
    kept = known.config if known else None
    text = (kept or facts.config) if order.claim.new_card else (facts.config or kept)
    config = settings.changed(text, order.changes) if text else settings.first(order.changes)
    target = libraries.Target(facts.machine, facts.python)
    if not guard_sudo(session, facts):
        installer.note(
            "Whoever can log in as you has root on this door, until the site is rekeyed",
            Remedy.REKEY,
        )
    is_new = session.ask("prepare", wheel=_send_wheels(session, target))
    if obstacle := session.ask("ring_obstacle", config=config, test=order.test):
        session.ask("configure", config=config)
    elif is_new and facts.key:
        installer.note("Switching to the new version.")
        with turn(store, "push"):
            door = _pair(store, session, order.claim, facts)
            if facts.site_key == site_key(store, door):
                _refuse_if_behind(store, door, facts, overwrite=order.overwrite)
            send_gallery(store, session, door, after=session.inspect().latest["number"])
            session.ask("activate", config=config, gallery=True)
    else:
        session.ask("activate", config=config, gallery=False)
    door = _pair(store, session, order.claim, _checked(store, session, order.claim))
    session.ask("link", key=identity.public_ssh_key(store, door), site_key=site_key(store, door))
    with store.writing():
        action, installed = f"door {order.command}", is_new and not obstacle
        audit.record(store, action, door=name, installed=installed, changes=order.changes)
        door = doors.set_config(store, doors.set_address(store, door, session.address), config)
    if obstacle:
        survey(store, [door])
        rewired = door.settings and door.settings.pins.quarters
        raise DoorError(obstacle, Remedy.TEST_RING if rewired else Remedy.REWIRE_RING)
    return door


def send_gallery(store: Store, session: Session, door: Door, after: int) -> None:
    """It lies on the door until a request installs it."""
    with tempfile.TemporaryFile(dir=store.folder) as temporary:
        file = cast(BinaryIO, temporary)
        gallery_versions.issue(store, door, file, after, session.passwords.installer)
        session.put("gallery", file)


def _checked(store: Store, session: Session, claim: Claim) -> Facts:
    facts = session.inspect()
    ours = [site_key(store, None), site_key(store, doors.look_up(store, claim.name))]
    claims.check(claim, facts, doors.every_door(store), ours)
    return facts


def _send_wheels(session: Session, target: libraries.Target) -> str:
    """Only those that the door lacks. Returns the name of Palmgate's own."""
    installer, (name, wheel) = session.passwords.installer, package.wheel()
    locked, own = libraries.locked(target), hashlib.sha256(wheel).hexdigest()
    wanted = [own, *(digest for library in locked for digest in library.digests)]
    held = set(session.ask("keep_wheels", digests=wanted))
    paths = libraries.fetch([one for one in locked if not one.digests & held], target, installer)
    for path in installer.track(paths, "Sending libraries"):
        with path.open("rb") as file:
            session.put(path.name, file)
    if own not in held:
        session.put(name, io.BytesIO(wheel))
    return name


def _pair(store: Store, session: Session, claim: Claim, facts: Facts) -> Door:
    """The site first: a door that obeys a site which does not know it could not be revoked at."""
    if not facts.key:
        raise DoorError("the door has started, but does not answer")
    door = doors.pair(store, claim.name, facts.key, replace=claim.new_card)
    if door.former_key and facts.site_key != site_key(store, door):
        identity.drop_former_key(store, door)  # a door that has left that key never returns to it
        door = doors.find(store, door.name)
    if facts.site_key != (ours := site_key(store, door)):
        session.ask("pair", site_key=ours, replace=bool(facts.site_key))
    return door


def _refuse_if_behind(store: Store, door: Door, facts: Facts, *, overwrite: bool) -> None:
    """The survey also brings the revocations, which then hold even if the upgrade fails."""
    if facts.linked and door.address:
        survey(store, [door])
    if (
        not gallery_versions.lineage(store, door).includes(Edition(**facts.latest))
        and not overwrite
    ):
        raise ConflictError(
            "its gallery is from a later state of this site, or from a second copy, so it was not "
            "upgraded. Use that copy; or revoke again whoever has left, and replace it",
            Remedy.OVERWRITE,
        )


def address_of(door: Door) -> str:
    if not door.address:
        raise ConflictError(f"{door.name} has no address", Remedy.ADD_DOOR)
    return door.address


@contextmanager
def visit(store: Store, door: Door, passwords: Passwords) -> Iterator[tuple[Session, Facts]]:
    """As root, once it is known to be this door."""
    with as_root(address_of(door), passwords) as session:
        facts = session.inspect()
        claims.check_same(door, facts, site_key(store, door))
        yield session, facts
