"""`palmgate door add`, `replace`, `upgrade`, `fetch` and `selftest`."""

import json
from contextlib import ExitStack
from typing import Annotated

import typer

from device.formats import control
from tools.cli.door_asking import Name, Prompts, Settings, about
from tools.cli.options import Json, Status, confirm, open_site
from tools.cli.outcomes import from_here, report
from tools.cli.terminal import results_aside, say, warn
from tools.common.errors import SiteError
from tools.common.names import clean_name, parse_groups
from tools.fleet import states
from tools.fleet.differences import name_some
from tools.fleet.link import connect
from tools.fleet.provision import libraries, settings
from tools.fleet.provision.claims import Claim
from tools.fleet.provision.passwords import Passwords
from tools.fleet.provision.session import Session, as_root
from tools.fleet.provision.setup import Order, set_up
from tools.fleet.provision.upkeep import address_of, visit
from tools.fleet.push import pull_logs, push
from tools.fleet.rounds import Outcome, networked
from tools.fleet.ssh import HostKeyError
from tools.fleet.survey import survey
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.doors.address import parse_address
from tools.site.doors.doors import Door
from tools.site.people import cards, groups

ADMITS_NOBODY = "It admits nobody yet: `palmgate group admit GROUP DOOR`, then `palmgate push`."

Address = Annotated[str, typer.Argument(metavar="USER@HOST", help="How you log in to it by ssh.")]
TakeOver = Annotated[bool, typer.Option("--take-over", help="Take it from another site.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a gallery from another copy of this site.")
]
Test = Annotated[bool, typer.Option("--selftest/--no-selftest", help="It stops the door briefly.")]


def add(
    context: typer.Context,
    name: Name,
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
    store, name = open_site(context), clean_name(name)
    parse_address(address)
    changes = settings.parse_changes(assignments or ())
    admitted = None if admit is None else [groups.find(store, g).name for g in parse_groups(admit)]
    identity.time_zone(store)
    order = Order("add", Claim(name, take_over=take_over), changes, overwrite)
    _consult(store)
    with about(name), as_root(address, Passwords(Prompts())) as session:
        door = set_up(store, session, order)
        if admitted is not None:
            groups.set_door_groups(store, door.id, admitted)
        status = _commission(store, session, door, overwrite=overwrite, test=test)
    raise typer.Exit(status)


def replace(
    context: typer.Context,
    name: Name,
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
    store = open_site(context)
    known, assignments = doors.find(store, name), assignments or []
    if address and "=" in address and not address.startswith("-"):
        assignments, address = [address, *assignments], None
    address, passwords = address or address_of(known), Passwords(Prompts())
    claim = Claim(known.name, new_card=True, take_over=take_over)
    order = Order("replace", claim, settings.parse_changes(assignments))
    old = [one for one in _consult(store) if one.door.id == known.id and one.reached]
    pull_logs(store, old)
    report(store, old, quiet=True)
    seen = states.last_sighting(store, known)
    with about(known.name), ExitStack() as stack:
        try:
            session = stack.enter_context(as_root(address, passwords))
        except HostKeyError as changed:
            warn(
                f"The ssh host key of {changed.host} has changed. A new SD card makes a new one, "
                "but a machine posing as the door would look the same."
            )
            question = "Have you just given it a new card, on a network that you trust?"
            confirm(question, "the former host key must be forgotten", yes)
            changed.forget()
            session = stack.enter_context(as_root(address, passwords))
        door = set_up(store, session, order)
        if seen and seen.status.lockdown:
            with connect(store, door) as link:
                link.order(control.Lockdown(on=True))
            warn("It is locked down, as it was: `palmgate door lockdown DOOR --off` ends that.")
        status = _commission(store, session, door, overwrite=False, test=test)
    if door.key != known.key:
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

    Example: palmgate door upgrade front
    """
    store, passwords, status = open_site(context), Passwords(Prompts()), Status.DONE
    chosen = [doors.find(store, name) for name in names] if names else networked(store)
    if not chosen:
        raise SiteError("no door has an address: give each one with `palmgate door add`")
    for door in chosen:
        try:
            with about(door.name), as_root(address_of(door), passwords) as session:
                order = Order("upgrade", Claim(door.name), overwrite=overwrite)
                door = set_up(store, session, order)
        except SiteError as error:
            warn(f"error: {error}")
            status = Status.ERROR
        else:
            say(f"{door.name} runs this version.")
            status = max(status, report(store, push(store, [door], overwrite=overwrite)))
    raise typer.Exit(status)


def fetch() -> None:
    """Fetch the libraries of a door now, so that `door add` needs no internet on this computer.

    Example: palmgate door fetch
    """
    for target in libraries.PIS:
        paths = libraries.fetch(libraries.locked(target), target, Prompts())
        size = sum(path.stat().st_size for path in paths) / 1e6
        say(f"{target.machine}, Python {target.python}: {len(paths)} libraries, {size:.0f} MB.")
    say(f"They match the lock's hashes, and are kept in {libraries.cache_folder()}.")


def selftest(context: typer.Context, name: Name, as_json: Json = False) -> None:
    """Check a door's pins, camera, light, focus, gallery, clock and disk. It stops meanwhile.

    Example: palmgate door selftest front
    """
    store = open_site(context)
    door = doors.find(store, name)
    visiting = visit(store, door, Passwords(Prompts()))
    with results_aside(as_json), about(door.name), visiting as (session, _):
        status, lines = _test(session)
    if as_json:
        say(json.dumps({"door": door.name, "passed": status is Status.DONE, "checks": lines}))
    raise typer.Exit(status)


def _consult(store: Store) -> list[Outcome]:
    """A new card remembers no revocation, and this site may be a backup that lacks some."""
    outcomes = survey(store, networked(store))
    for one in outcomes:
        if one.adopted:
            warn(f"{one.door.name} knew of revocations: {name_some(store, one.adopted)}.")
    if ahead := ", ".join(one.door.name for one in outcomes if one.behind):
        warn(
            f"This site is behind {ahead}, so its groups and dates may be too: see `palmgate push`."
        )
    return outcomes


def _commission(
    store: Store, session: Session, door: Door, *, overwrite: bool, test: bool
) -> Status:
    say(f"{door.name} is installed and paired.")
    status = report(store, push(store, [door], overwrite=overwrite))
    for misfit in cards.misfits(store):
        warn(misfit)
    if admitted := groups.of_door(store, door.id):
        say(f"It admits: {', '.join(admitted)}.")
    else:
        warn(ADMITS_NOBODY)
    if door in doors.card_formats(store):
        warn("If the panel has not yet set this reader's key: `palmgate door pair-panel DOOR`.")
    return max(status, _test(session)[0]) if test else status


def _test(session: Session) -> tuple[Status, list[str]]:
    result = session.ask("selftest")
    for line in (lines := list(map(from_here, result["lines"]))):
        say(line)
    if result["passed"]:
        return Status.DONE, lines
    warn("Settings are changed with `palmgate door configure`. Then: `palmgate door selftest`.")
    return Status.REFUSED, lines
