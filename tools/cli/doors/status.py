"""`palmgate status`."""

import json
from typing import Any

import typer

from tools.cli.options import DoorNames, Json, Status, open_site
from tools.cli.outcomes import from_here, remarks
from tools.cli.remedies import in_words
from tools.cli.terminal import say, table, warn
from tools.common.names import show_id
from tools.fleet import clocks
from tools.fleet.states import SyncState
from tools.services import doors, sync
from tools.services.actor import Actor

HEADER = "DOOR", "REACHED", "VERSION", "GALLERY", "LAST EVENT", "CLOCK", "STATE AND FAULTS"
# By the status's `accepts_prints`, which version 0.2.0 does not have.
PRINTS = {False: [], True: ["accepts prints"], None: ["accepts prints until it is upgraded"]}
ADVICE = {
    SyncState.STALE: "`palmgate push` brings a stale door up to date.",
    SyncState.DOOR_BACKWARDS: "A door that has gone backwards has lost galleries that it once had: "
    "`palmgate push` repairs that.",
    SyncState.SITE_BACKWARDS: "This site is a restored or second copy, and behind a door: "
    "`palmgate push` says what differs, and replaces nothing.",
}


def status(context: typer.Context, names: DoorNames = None, as_json: Json = False) -> None:
    """Show every door: whether it answers, its version, gallery, last event, clock and faults.

    It changes no door. One that does not answer is shown as it was last seen. Exits with 1 if a
    door on the network is offline, not current, or has a fault or an alarm, or if a door that
    you name has yet to confirm a revocation or a lockdown.

    Example: palmgate status --json
    """
    actor = open_site(context)
    if not names and not doors.every_door(actor):
        warn("The site has no door: `palmgate door add` sets one up.")
        return
    healths = sync.status(actor, names)
    listed = [_listed(one) for one in healths]
    if as_json:
        for one in listed:
            say(json.dumps(one))
    else:
        table(HEADER, [_row(actor, one) for one in listed])
        for standing in ADVICE.keys() & {one["standing"] for one in listed}:
            warn(ADVICE[standing])
        if any(one["seen_at"] and one["accepts_prints"] is None for one in listed):
            warn("A door of 0.2.0 takes revocations, but no gallery: see `palmgate door upgrade`.")
    for outcome in (one.outcome for one in healths):
        for line in remarks(outcome):
            warn(f"{outcome.door.name}: {line}")
    unconfirmed = names and any(one.unconfirmed for one in healths)
    if unconfirmed or not all(one["ok"] for one in listed if one["address"]):
        raise typer.Exit(Status.REFUSED)


def _listed(health: sync.Health) -> dict[str, Any]:
    one, seen = health.outcome, health.seen
    said = seen.status.model_dump(mode="json") if seen else {}
    gallery, faults = said.get("gallery") or {}, said.get("faults", {})
    if one.door.former_key:
        faults["rekey"] = "it obeys the lost laptop's key: run `palmgate rekey --resume`"

    same = "version", "last_event", "last_event_at", "time", "time_source"
    modes = "serving", "output", "observe_only", "lockdown", "held_open", "accepts_prints"
    return {
        "door": one.door.name,
        "address": one.door.address,
        "ok": health.ok,
        "reached": one.reached,
        "error": next((in_words(why) for why in (one.offline, *one.problems) if why), None),
        "seen_at": seen and seen.at,
        "standing": health.state,
        "gallery": gallery.get("number"),
        "people": gallery.get("people"),
        **{key: said.get(key) for key in (*same, *modes)},
        "clock_skew": round(one.skew, 1) if one.reached else None,
        "faults": {name: from_here(detail) for name, detail in faults.items()},
        "alarms": said.get("alarms", []),
        **{key: said.get(key) for key in ("schedule", "locked_today", "keypad")},
        "may_admit": [show_id(person) for person in sorted(health.may_admit)],
        "missed_lockdown": health.missed_lockdown,
    }


def _row(actor: Actor, one: dict[str, Any]) -> tuple[str, ...]:
    def local(time: str | None) -> str:
        return doors.local_time(actor, time) if time else "-"

    reached = "yes" if one["reached"] else "NO" if one["address"] else "no network"
    unconfirmed = [
        *["lockdown NOT CONFIRMED"] * bool(one["missed_lockdown"]),
        *[f"may still admit {len(one['may_admit'])} revoked"] * bool(one["may_admit"]),
    ]
    if not one["seen_at"]:
        faults = "; ".join([*unconfirmed, *one["faults"].values()])
        return one["door"], f"{reached}, never seen", "-", "unknown", "-", "-", faults or "-"
    clock = clocks.in_words(one["clock_skew"]) if one["reached"] else "-"
    state = [
        "lockdown" if one["lockdown"] else "serving" if one["serving"] else "out of service",
        *["observing only"] * one["observe_only"],
        *PRINTS[one["accepts_prints"]],
        *[f"held open, {one['held_open'] / 60:.0f} min left"] * bool(one["held_open"]),
        *unconfirmed,
        *["unlocked by its schedule"] * (one["schedule"] == "unlocked"),
        *["locked for today"] * bool(one["locked_today"]),
        *(f"{alarm.replace('_', ' ')} alarm" for alarm in one["alarms"]),
        *one["faults"].values(),
    ]
    return (
        one["door"],
        reached if one["reached"] else f"{reached}, seen {local(one['seen_at'])}",
        one["version"],
        f"{one['gallery'] or 'none'}, {one['standing'].replace('_', ' ')}",
        local(one["last_event_at"]),
        clock if one["time_source"] else "not trusted",
        "; ".join(state),
    )
