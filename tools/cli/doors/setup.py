"""`palmgate door add`, `replace`, `upgrade`, `fetch`, `selftest`, `configure` and `remove`."""

import json
from typing import Annotated

import typer

from tools.cli.options import DoorName, Json, Status, Yes, confirm, open_site
from tools.cli.outcomes import from_here, report
from tools.cli.terminal import Terminal, results_aside, say, table, warn, why
from tools.common.errors import SiteError
from tools.common.names import parse_groups
from tools.fleet.provision import libraries, settings
from tools.services import door_setup, doors
from tools.services.actor import Actor
from tools.services.door_setup import Commissioned, Selftest
from tools.site.doors.doors import Door

ADMITS_NOBODY = "It admits nobody yet: `palmgate group admit GROUP DOOR`, then `palmgate push`."

Address = Annotated[str, typer.Argument(metavar="USER@HOST", help="How you log in to it by ssh.")]
Settings = Annotated[
    list[str] | None,
    typer.Argument(metavar="[KEY=VALUE]...", help="Keys of its config. `default` clears one."),
]
TakeOver = Annotated[bool, typer.Option("--take-over", help="Take it from another site.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a gallery from another copy of this site.")
]
Test = Annotated[bool, typer.Option("--selftest/--no-selftest", help="It stops the door briefly.")]


def add(
    context: typer.Context,
    name: DoorName,
    address: Address,
    assignments: Settings = None,
    admit: Annotated[
        str | None, typer.Option("--groups", metavar="A,B", help="The groups that it admits.")
    ] = None,
    take_over: TakeOver = False,
    overwrite: Overwrite = False,
    test: Test = True,
) -> None:
    """Make a Pi a door of this site: install, pair, configure, push and test. Safe to repeat.

    A new door needs output=relay or output=osdp. You are asked for its sudo password, which
    without a terminal is read from standard input.

    Example: palmgate door add front pi@front.local output=relay pins.door_contact=5
    """
    actor, changes = open_site(context), settings.parse_changes(assignments or ())
    admitted = None if admit is None else parse_groups(admit)
    done = door_setup.add(
        actor, name, address, changes, admitted, take_over=take_over, overwrite=overwrite, test=test
    )
    raise typer.Exit(_report(actor, done))


def replace(
    context: typer.Context,
    name: DoorName,
    address: Annotated[
        str | None, typer.Argument(metavar="[USER@HOST]", help="Default: as before.")
    ] = None,
    assignments: Settings = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Forget its former ssh host key unasked.")
    ] = False,
    take_over: TakeOver = False,
    test: Test = True,
) -> None:
    """Bring a door back on a new SD card or Pi, with its config, people and revocations.

    Example: palmgate door replace front
    """

    def confirm_host_key(host: str) -> None:
        warn(
            f"The ssh host key of {host} has changed. A new SD card makes a new one, "
            "but a machine posing as the door would look the same."
        )
        question = "Have you just given it a new card, on a network that you trust?"
        confirm(question, "the former host key must be forgotten", yes)

    actor = open_site(context)
    known, assignments = doors.find(actor, name), assignments or []
    if address and "=" in address and not address.startswith("-"):
        assignments, address = [address, *assignments], None
    changes = settings.parse_changes(assignments)
    done = door_setup.replace(
        actor, known, address, changes, confirm_host_key, take_over=take_over, test=test
    )
    if done.locked_down:
        warn("It is locked down, as it was: `palmgate door lockdown DOOR --off` ends that.")
    status = _report(actor, done)
    if done.door.key != known.key:
        warn("Destroy the old card: it holds palm templates and their key, and hears no `revoke`.")
    raise typer.Exit(status)


def upgrade(
    context: typer.Context,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DOOR]...", help="Default: every door with an address."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Give doors this version of Palmgate. One on which that fails goes back to its own.

    A door of 0.2.0 stays on it until its ring light is ready, and stops for a self-test.

    Example: palmgate door upgrade front
    """
    status = Status.DONE
    for door, result in door_setup.upgrade(open_site(context), names, overwrite=overwrite):
        if isinstance(result, SiteError):
            warn(f"error: {why(result)}")
            status = Status.ERROR
        else:
            say(f"{door.name} runs this version.")
            status = max(status, report(result))
    raise typer.Exit(status)


def fetch() -> None:
    """Fetch the libraries of a door now, so that `door add` needs no internet on this computer.

    Example: palmgate door fetch
    """
    for target in libraries.PIS:
        paths = libraries.fetch(libraries.locked(target), target, Terminal())
        size = sum(path.stat().st_size for path in paths) / 1e6
        say(f"{target.machine}, Python {target.python}: {len(paths)} libraries, {size:.0f} MB.")
    say(f"They match the lock's hashes, and are kept in {libraries.cache_folder()}.")


def selftest(context: typer.Context, name: DoorName, as_json: Json = False) -> None:
    """Check a door's pins, camera, light, focus, gallery, clock and disk. It stops meanwhile.

    Example: palmgate door selftest front
    """
    door = doors.find(actor := open_site(context), name)
    with results_aside(as_json):
        status = _report_selftest(result := door_setup.selftest(actor, door))
    if as_json:
        checks = list(map(from_here, result.lines))
        say(json.dumps({"door": door.name, "passed": result.passed, "checks": checks}))
    raise typer.Exit(status)


def configure(
    context: typer.Context,
    name: DoorName,
    assignments: Settings = None,
    address: Annotated[
        str | None,
        typer.Option(metavar="USER@HOST", help="Its new address; `none` if it has no network."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show a door's config, or change it. If the door does not come up, the change is undone.

    Example: palmgate door configure front lock.unlock_seconds=3 pins.tamper=16
    """
    actor = open_site(context)
    door, changes = doors.find(actor, name), settings.parse_changes(assignments or ())
    if address is not None:
        door = doors.set_address(actor, door, None if address.lower() == "none" else address)
        say(f"The address of {door.name} is {address}.")
    if changes:
        changed, faults = door_setup.configure(actor, door, changes)
        say(f"{door.name} {'has restarted with' if changed else 'has'} these settings.")
        for line in [*(f"Fault: {from_here(one)}." for one in faults), *doors.card_misfits(actor)]:
            warn(line)
    elif address is None:
        _show(door, as_json=as_json)
    elif door.address:
        try:
            doors.greet(actor, door)
        except SiteError as error:
            warn(
                f"It does not answer there: {why(error).rstrip('.')}. Once it does, run this again."
            )
            raise typer.Exit(Status.REFUSED) from error
        say("It answers there.")


def remove(
    context: typer.Context,
    name: DoorName,
    yes: Yes = False,
    force: Annotated[
        bool, typer.Option("--force", help="Forget it even if it cannot be reached and wiped.")
    ] = False,
    uninstall: Annotated[
        bool, typer.Option("--uninstall", help="Also take Palmgate itself off the Pi.")
    ] = False,
) -> None:
    """Pull a door's log, wipe its gallery and keys, stop it, and take it off the site.

    Example: palmgate door remove front --yes
    """
    door = doors.find(actor := open_site(context), name)
    question = f"Wipe {door.name}? Nobody will get in there by palm."
    confirm(question, "removing a door wipes it", yes)
    if not door_setup.remove(actor, door, force=force, uninstall=uninstall):
        warn("The site has forgotten it, so no revocation will reach it. Destroy its SD card.")
        raise typer.Exit(Status.REFUSED)
    ended = "uninstalled" if uninstall else "stopped"
    say(f"{door.name} is wiped, {ended} and removed. The log that was pulled from it stays.")


def _report(actor: Actor, done: Commissioned) -> Status:
    say(f"{done.door.name} is installed and paired.")
    status, listing = report(done.outcomes), doors.listing(actor, done.door)
    for misfit in doors.card_misfits(actor):
        warn(misfit)
    if listing.groups:
        say(f"It admits: {', '.join(listing.groups)}.")
    else:
        warn(ADMITS_NOBODY)
    if listing.cards:
        warn("If the panel has not yet set this reader's key: `palmgate door pair-panel DOOR`.")
    if done.selftest:
        return max(status, _report_selftest(done.selftest))
    if any(one.status and "ring" in one.status.faults for one in done.outcomes):
        warn("It lets nobody in until its ring light has passed `palmgate door selftest DOOR`.")
    return status


def _report_selftest(result: Selftest) -> Status:
    for line in result.lines:
        say(from_here(line))
    if result.passed:
        return Status.DONE
    warn("Settings are changed with `palmgate door configure`. Then: `palmgate door selftest`.")
    return Status.REFUSED


def _show(door: Door, *, as_json: bool) -> None:
    if not door.settings:
        raise SiteError(f"{door.name} was set up by hand: `palmgate door add` takes its config in")
    values = settings.effective(door.settings)
    if as_json:
        say(json.dumps(values))
    else:
        table(
            ("KEY", "VALUE"),
            [(k, "none" if v is None else json.dumps(v)) for k, v in values.items()],
        )
