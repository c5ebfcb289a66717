"""`palmgate rekey`."""

from pathlib import Path
from typing import Annotated

import typer

from tools.cli.options import Status, Yes, confirm, open_site
from tools.cli.outcomes import names_of, report
from tools.cli.remedies import in_words
from tools.cli.terminal import count, say, warn
from tools.fleet.provision.rekey import read_ssh_key
from tools.services import rekey as keys
from tools.services.actor import Actor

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
    actor = open_site(context)
    if by_hand:
        door, site_key = keys.write_file(actor, *by_hand)
        warn(f"Carry {by_hand[1]} to {door.name}, and run there, with the file's name for FILE:")
        say(f"sudo palmgate-door rekey {site_key} FILE")
        warn(f"Then: palmgate rekey {'--resume' if door.address else '--done DOOR'}")
        return
    status = Status.DONE
    if done:
        keys.confirm_by_hand(actor, done)
    else:
        key = read_ssh_key(ssh_key.expanduser()) if ssh_key else None
        if not resume:
            warn(WHAT)
            confirm("Go ahead?", "nothing has been changed", yes)
        status = _switch_doors(actor, key, resume=resume)
    if left := keys.pending(actor):
        say(f"The lost laptop can still command: {names_of(left)}.")
        warn("Run `palmgate rekey --resume`; with no network, `rekey --by-hand DOOR FILE`.")
        raise typer.Exit(Status.ERROR)
    say("Every door obeys the new key alone.")
    raise typer.Exit(status)


def _switch_doors(actor: Actor, ssh_key: str | None, *, resume: bool) -> Status:
    results, outcomes = keys.switch_doors(actor, ssh_key, resume=resume)
    for name, result in results.items():
        if isinstance(result, int):
            say(f"{name} is rekeyed, and has lost {count(result, 'ssh key')}.")
        else:
            warn(f"{name} is NOT rekeyed: {in_words(result)}")
    for outcome in outcomes:
        if outcome.status and outcome.status.lockdown:
            warn(f"{outcome.door.name} is in lockdown, which may be the thief's doing.")
    return report(outcomes)
