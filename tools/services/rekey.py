"""Locking a lost laptop out of every door, with a new key for the site."""

from pathlib import Path

from tools.common.errors import ConflictError, Notice, OfflineError, Remedy, SiteError, notice_of
from tools.fleet.provision import rekey
from tools.fleet.provision.session import Passwords
from tools.fleet.push import push
from tools.fleet.rounds import Outcome
from tools.services.actor import Actor
from tools.services.doors import write_gallery
from tools.site.doors import doors, identity
from tools.site.doors.doors import Door


def pending(actor: Actor) -> list[Door]:
    """The doors that still obey the former key."""
    return rekey.pending(actor.store)


def switch_doors(
    actor: Actor, ssh_key: str | None, *, resume: bool
) -> tuple[dict[str, int | Notice], list[Outcome]]:
    """Make a new key, unless this is to `resume`, and give it to each door that awaits it.

    Returns for each door the number of ssh keys removed, or its failure; and the push that follows.
    """
    store, passwords = actor.store, Passwords(actor.feedback)
    if not resume:
        rekey.begin(store)
        actor.feedback.note("Earlier backups do not have the new key", Remedy.BACK_UP)
    results: dict[str, int | Notice] = {}
    for door in pending(actor):
        try:
            if not door.address:
                raise OfflineError("it has no network address")
            results[door.name] = rekey.switch(store, door, passwords, ssh_key)
        except (SiteError, OSError) as error:
            results[door.name] = notice_of(error)
    switched = [doors.find(store, name) for name, one in results.items() if isinstance(one, int)]
    return results, push(store, switched) if switched else []


def write_file(actor: Actor, name: str, path: Path) -> tuple[Door, str]:
    """Write the gallery that switches a door by hand. Returns the door and the new key."""
    door = _awaiting(actor, name)
    write_gallery(actor, rekey.rekeyed(door), path)
    return door, identity.site_key(actor.store, None)


def confirm_by_hand(actor: Actor, name: str) -> None:
    if (door := _awaiting(actor, name)).address:
        still = f"{door.name} is on the network, where the lost laptop's ssh keys still log in"
        raise ConflictError(still, Remedy.RESUME_REKEY)
    identity.drop_former_key(actor.store, door)


def _awaiting(actor: Actor, name: str) -> Door:
    if not (door := doors.find(actor.store, name)).former_key:
        raise ConflictError(f"{door.name} awaits no new key", Remedy.REKEY)
    return door
