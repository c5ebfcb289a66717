"""Locking a lost laptop out: a new key for the site, and then each door in turn.

Until it is reached, a door goes on obeying its former key, so revocations still get to it.
"""

import secrets
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_ssh_public_key

from device.formats.envelope import Edition
from device.formats.places import config_text
from device.formats.revocations import Ledger, Revocation
from tools.common.errors import DoorError, InvalidError, Remedy, SiteError
from tools.common.progress import Feedback
from tools.fleet import gallery_versions
from tools.fleet.link import connect
from tools.fleet.provision import claims, setup
from tools.fleet.provision.session import Passwords, as_root, guard_sudo
from tools.fleet.provision.setup import address_of
from tools.fleet.push import differences
from tools.fleet.rounds import turn
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.doors.doors import Door
from tools.site.people import revocations
from tools.site.privacy import audit

LONGEST_KEY = 1 << 14  # bytes; ssh's own limit for a line of authorized_keys


def begin(store: Store) -> None:
    with turn(store, "push"), store.writing():
        former = identity.signing_key(store).private_bytes_raw()
        store.db.execute("UPDATE doors SET former_key = ? WHERE former_key IS NULL", (former,))
        store.db.execute("DELETE FROM settings WHERE name = 'signing_key'")
        identity.signing_key(store)
        _revoke_afresh(store, "", revocations.ledger(store).barred)
        audit.record(store, "rekey")


def pending(store: Store) -> list[Door]:
    return [door for door in doors.every_door(store) if door.former_key]


def rekeyed(door: Door) -> Door:
    """The door as it will be, for making its first gallery under the new key."""
    return replace(door, former_key=None)


def switch(store: Store, door: Door, passwords: Passwords, ssh_key: str | None) -> int:
    """Returns how many ssh keys it removed. The door serves throughout."""
    new = identity.site_key(store, None)
    with as_root(address_of(door), passwords) as session:
        facts = session.inspect()
        # Whichever key it obeys by now: a thief with root may have given it theirs.
        claims.check_same(door, replace(facts, site_key=None), new)
        if not facts.key:
            raise DoorError("its service is not running", Remedy.UPGRADE_DOOR)
        session.ask("check_lock_out", key=ssh_key, site_key=new)
        if not guard_sudo(session, facts) and facts.user != "root":
            raise SiteError("its sudo asks for no password, and none was given to change that")
        removed = int(session.ask("lock_out", key=ssh_key, site_key=new))
        with turn(store, "push"):
            if not gallery_versions.lineage(store, door).includes(Edition(**facts.latest)):
                _tell_differences(store, door, passwords.installer)
            after = facts.latest["number"] if facts.site_key == new else 0
            setup.send_gallery(store, session, rekeyed(door), after)
            session.ask("rekey", key=identity.public_ssh_key(store, rekeyed(door)), site_key=new)
            # Only now, when the thief can no longer reinstate anyone.
            _learn_revocations(store, rekeyed(door), passwords.installer)
            identity.drop_former_key(store, door)
    return removed


def read_ssh_key(path: Path) -> str:
    """The one line of a .pub file, without its comment."""
    with path.open("rb") as file:
        words = config_text(file.read(LONGEST_KEY)).split()
    try:
        load_ssh_public_key(" ".join(words[:2]).encode())
    except (ValueError, UnsupportedAlgorithm):
        raise InvalidError(
            f"{path} is not an ssh public key: name the file that ends in .pub"
        ) from None
    return " ".join(words[:2])


def _tell_differences(store: Store, door: Door, feedback: Feedback) -> None:
    """The backup may let in someone whose pass has been cut short since."""
    try:
        with connect(store, door) as link:
            change = differences(store, door, link)
    except SiteError:
        change = "may have other people, dates and hours"
    feedback.note(f"{door.name} has a later gallery than the backup's, which {change}. Check them.")


def _learn_revocations(store: Store, door: Door, feedback: Feedback) -> None:
    """Those made since the backup. A reinstatement made since may be the thief's."""
    try:
        with connect(store, door) as link:
            _, theirs = link.exchange_revocations(None)
            ours = revocations.ledger(store)
            doubted = {one.person for one in theirs.undone - ours.undone} - (ours | theirs).barred
            barred = revocations.adopt(store, door.name, theirs)
            barred += _revoke_afresh(store, door.name, doubted)
            link.exchange_revocations(revocations.ledger(store))
    except SiteError as error:
        feedback.note(f"{door.name} keeps its revocations, but they could not be read: {error}")
    else:
        if barred:
            feedback.note(
                f"{door.name} knew of {len(barred)} revoked since the backup. They stay revoked, "
                "even if reinstated since",
                Remedy.LIST_PEOPLE,
            )


def _revoke_afresh(store: Store, door: str, people: Iterable[int]) -> list[int]:
    """With tokens that the lost laptop has never seen, and so cannot have undone."""
    fresh = frozenset(Revocation(person, secrets.randbits(63)) for person in people)
    return revocations.adopt(store, door, Ledger(fresh))
