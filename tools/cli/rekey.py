"""`palmgate rekey`."""

from pathlib import Path
from typing import Annotated

import typer

from device.formats.envelope import MAGIC
from tools.cli.door_asking import Prompts
from tools.cli.options import Status, Yes, confirm, open_site
from tools.cli.outcomes import report
from tools.cli.terminal import count, say, warn
from tools.common.errors import SiteError
from tools.fleet import gallery_versions
from tools.fleet.provision import rekey as keys
from tools.fleet.provision.passwords import Passwords
from tools.fleet.provision.setup import site_key
from tools.fleet.push import push
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.doors.doors import Door
from tools.site.privacy import copies

WHAT = (
    "Every door gets a new site key, and a gallery of this copy's people alone. Every ssh key of "
    "your account and of root there is removed, and sudo is made to ask for a password."
)


def rekey(
    context: typer.Context,
    ssh_key: Annotated[
        Path | None,
        typer.Option(metavar="FILE.pub", help="A new ssh key, in place of those that are removed."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the doors that were not reached.")
    ] = False,
    by_hand: Annotated[
        tuple[str, Path] | None,
        typer.Option(metavar="DOOR FILE", help="Write the file for a door with no network."),
    ] = None,
    done: Annotated[
        str | None, typer.Option(metavar="DOOR", help="That file has been installed there.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Lock a lost or stolen laptop out of every door. Run it on the restored backup.

    You need each door's sudo password. Members get in throughout.

    Example: palmgate rekey --ssh-key ~/.ssh/id_ed25519.pub
    """
    store = open_site(context)
    if by_hand:
        _write_file(store, _waiting(store, by_hand[0]), by_hand[1])
        return
    status = Status.DONE
    if done:
        if (door := _waiting(store, done)).address:
            raise SiteError(
                f"{door.name} is on the network, where the lost laptop's ssh keys still log in: "
                "run `palmgate rekey --resume`. If it has left it: `door configure --address none`"
            )
        identity.drop_former_key(store, door)
    else:
        key = keys.read_ssh_key(ssh_key.expanduser()) if ssh_key else None
        if not resume:
            warn(WHAT)
            confirm("Go ahead?", "nothing has been changed", yes)
            keys.begin(store)
            warn("Earlier backups do not have the new key: run `palmgate backup` after this.")
        status = _switch_all(store, key)
    if left := keys.pending(store):
        say(f"The lost laptop can still command: {', '.join(door.name for door in left)}.")
        warn("Run `palmgate rekey --resume`; with no network, `rekey --by-hand DOOR FILE`.")
        raise typer.Exit(Status.ERROR)
    say("Every door obeys the new key alone.")
    raise typer.Exit(status)


def _switch_all(store: Store, ssh_key: str | None) -> Status:
    passwords, switched = Passwords(Prompts()), []
    for door in keys.pending(store):
        try:
            if not door.address:
                raise SiteError("it has no network address")
            removed = keys.switch(store, door, passwords, ssh_key)
        except (SiteError, OSError) as error:
            warn(f"{door.name} is NOT rekeyed: {error}")
        else:
            say(f"{door.name} is rekeyed, and has lost {count(removed, 'ssh key')}.")
            switched.append(doors.find(store, door.name))
    if not switched:
        return Status.DONE
    outcomes = push(store, switched)
    for outcome in outcomes:
        if outcome.status and outcome.status.lockdown:
            warn(f"{outcome.door.name} is in lockdown, which may be the thief's doing.")
    return report(store, outcomes)


def _waiting(store: Store, name: str) -> Door:
    door = doors.find(store, name)
    if not door.former_key:
        raise SiteError(f"{door.name} awaits no new key: `palmgate rekey` makes one")
    return door


def _write_file(store: Store, door: Door, path: Path) -> None:
    with copies.exporting(store, "gallery file", path, begins=MAGIC) as out:
        gallery_versions.issue(store, keys.rekeyed(door), out, feedback=Prompts())
    warn(f"Carry {path} to {door.name}, and run there, with the file's name for FILE:")
    say(f"sudo palmgate-door rekey {site_key(store, None)} FILE")
    warn(f"Then: palmgate rekey {'--resume' if door.address else '--done DOOR'}")
