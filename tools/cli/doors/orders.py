"""`palmgate door unlock`, `lockdown`, and the other orders that a door carries out at once."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Annotated

import typer

from device.formats import control
from tools.cli.options import DoorName, open_site
from tools.cli.outcomes import report
from tools.cli.terminal import say
from tools.common.errors import SiteError
from tools.fleet.rounds import Outcome
from tools.services import doors, orders
from tools.services.actor import Actor

DURATION = re.compile(r"(?:(\d{1,6})h)?(?:(\d{1,6})m(?:in)?)?(?:(\d{1,6})s)?", re.ASCII)


def unlock(context: typer.Context, name: DoorName) -> None:
    """Release a door's lock once, as a member's palm would.

    Example: palmgate door unlock front
    """
    _order(open_site(context, urgent=True), [name], control.Unlock(), lambda _: "unlocked")


def hold_open(
    context: typer.Context,
    name: DoorName,
    duration: Annotated[
        str | None,
        typer.Option(
            "--for", metavar="TIME", help="Such as 45m or 2h30m. Default: 1h. At most 12h."
        ),
    ] = None,
    off: Annotated[bool, typer.Option("--off", help="Lock it again now.")] = False,
) -> None:
    """Keep a door unlocked for a while. A lockdown, tampering or a restart locks it sooner.

    Example: palmgate door hold-open front --for 2h
    """
    if off and duration:
        context.fail("Give --for or --off, not both.")
    seconds = 0 if off else _seconds("1h" if duration is None else duration)
    actor = open_site(context, urgent=True)
    end = datetime.now(doors.time_zone(actor)) + timedelta(seconds=seconds)
    done = "locked" if off else f"held open until {end:%H:%M}"
    _order(actor, [name], control.HoldOpen(seconds=seconds), lambda _: done)


def lock(
    context: typer.Context,
    name: DoorName,
    off: Annotated[bool, typer.Option("--off", help="Follow the schedule again.")] = False,
) -> None:
    """Lock a door for the rest of today, whatever its schedule says. Members still pass.

    Example: palmgate door lock front
    """
    done = "it follows its schedule again" if off else "locked for the rest of today"
    _order(open_site(context, urgent=True), [name], control.LockToday(on=not off), lambda _: done)


def lockdown(
    context: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(metavar="[DOOR]...")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every door of the site.")] = False,
    off: Annotated[bool, typer.Option("--off", help="End the lockdown.")] = False,
) -> None:
    """Lock doors, and admit nobody until it is ended. It outlives a restart.

    A door that is offline gets it with the next `sync` or `push`. Exit buttons, a keypad that
    works the lock itself and an access panel's other readers go on working.

    Example: palmgate door lockdown --all
    """
    if bool(names) == every:
        context.fail("Name one or more doors, or give --all.")

    def done(one: Outcome) -> str:
        if off:
            return "the lockdown is over"
        panel = ", but its access panel still works the lock" * bool(
            one.status and one.status.output == "osdp"
        )
        return f"locked down{panel}"

    _order(open_site(context, urgent=True), names, control.Lockdown(on=not off), done)


def clear_alarms(context: typer.Context, name: DoorName) -> None:
    """End a door's alarms and delays. After tampering, look inside the housing first.

    Example: palmgate door clear-alarms front
    """
    _order(open_site(context), [name], control.ClearAlarms(), lambda _: "the alarms are cleared")


def pair_panel(
    context: typer.Context,
    name: DoorName,
    seconds: Annotated[int, typer.Option(min=1, max=600, help="How long to wait for it.")] = 60,
) -> None:
    """Let the access panel set the reader's OSDP key, for a short while.

    Example: palmgate door pair-panel front
    """
    done = f"for {seconds} s the panel may set its key"
    _order(open_site(context), [name], control.PairPanel(seconds=seconds), lambda _: done)


def pair_keypad(
    context: typer.Context,
    name: DoorName,
    seconds: Annotated[int, typer.Option(min=1, max=600, help="How long to wait for it.")] = 60,
) -> None:
    """Let the door give its keypad an OSDP key, for a short while.

    Example: palmgate door pair-keypad front
    """
    done = f"for {seconds} s it may set its keypad's key"
    _order(open_site(context), [name], control.PairKeypad(seconds=seconds), lambda _: done)


def _order(
    actor: Actor, names: Sequence[str] | None, order: orders.Order, done: Callable[[Outcome], str]
) -> None:
    outcomes = orders.give(actor, names, order, lambda one: say(f"{one.door.name}: {done(one)}."))
    raise typer.Exit(report(outcomes, quiet=True))


def _seconds(text: str) -> int:
    found = DURATION.fullmatch("".join(text.lower().split()))
    hours, minutes, seconds = map(int, found.groups(0)) if found else (0, 0, 0)
    total = 3600 * hours + 60 * minutes + seconds
    if not 0 < total <= control.LONGEST_HOLD:
        most = control.LONGEST_HOLD // 3600
        raise SiteError(
            f"cannot hold a door for {text}: give a time such as 45m, of at most {most}h"
        )
    return total
