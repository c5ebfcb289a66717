"""What the doors reported themselves: alarms, faults and gaps, and which need action."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tools.reports.field.finding import Action, Finding, Step
from tools.reports.field.history import ERASED_PERSON, History, Incident, show_day
from tools.reports.field.strangers import tried_by_strangers

REPEATED = 3  # times, lately, from which something that ended by itself is a pattern
MOST_NAMED = 5  # people, in one finding
LASTING = 120  # seconds; a camera or panel that is back sooner may only have been starting
FAULTS = {
    "camera": Action("Check the camera's cable and the power supply."),
    "ring": Action("Wire its ring light in quarters, and test the reader.", Step.SELFTEST),
    "gallery": Action("Send it the people whom it is to admit.", Step.PUSH),
    "clock": Action("Set it, and fit a clock battery or give it a time server.", Step.PUSH),
    "storage": Action("Make room on its SD card, or replace the card."),
    "panel": Action("Check the wiring to the access panel, and that the two are paired."),
    "keypad": Action("Check the wiring to the keypad, and that it is configured and paired."),
}
DOOR_ALARMS = ("forced_open", "held_open")
STATUS = Action("See what the door itself says now.", Step.STATUS)


@dataclass(frozen=True)
class Entry:
    """An alarm, fault or gap, as the report lists it under its door."""

    day: int | None  # None if the door did not know it
    time: float
    heading: str  # alarms, faults or gaps
    what: str
    detail: str = ""


def by_door(history: History) -> dict[str, list[Incident]]:
    """Each door's incidents, those of its oldest reader first."""
    ended: dict[str, float] = defaultdict(float)
    for one in history.incidents:
        ended[one.reader] = max(ended[one.reader], one.time)
    doors = defaultdict(list)
    for one in sorted(history.incidents, key=lambda one: ended[one.reader]):
        doors[history.source.doors[one.reader]].append(one)
    return doors


def incident_entries(history: History, door: str, incidents: list[Incident]) -> list[Entry]:
    entries = []
    for one in incidents:
        if one.kind == "alarm" and one.what in DOOR_ALARMS:
            continue  # its input event is counted
        if one.kind in ("alarm", "fault") and one.raised:
            heading, what = f"{one.kind}s", one.what
        elif one.kind == "input" and one.what in DOOR_ALARMS:
            heading, what = "alarms", one.what
        elif one.kind in ("undelivered", "gallery_refused"):
            heading, what = "faults", one.kind
        elif one.kind == "gap":
            heading, what = "gaps", one.what
        else:
            continue
        day = history.day_of(one.time) if one.trusted else None
        lost = "events lost: " * (heading == "gaps" and one.detail.isdigit())
        entries.append(Entry(day, one.time, heading, what, lost + one.detail))
    entries += [
        Entry(history.day_of(gap.until), gap.until, "gaps", gap.cause, str(gap))
        for gap in history.source.gaps
        if history.source.doors[gap.reader] == door and gap.after
    ]
    return sorted(entries, key=lambda entry: entry.time)


def findings(
    history: History, door: str, incidents: list[Incident], entries: list[Entry]
) -> Iterator[Finding]:
    recent = int(history.lately[history.doors.index(door)])
    lately: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.day is None or entry.day >= recent:
            lately[entry.what].append(entry)

    def finding(
        kind: str, what: str, title: str, happened: str, action: Action
    ) -> Iterator[Finding]:
        if found := lately[what]:
            times = "once" if len(found) == 1 else f"{len(found):,} times"
            why = f"{happened} {times}" + (f": {found[-1].detail}." if found[-1].detail else ".")
            since = None if found[0].day is None else show_day(found[0].day)
            yield Finding(kind, title, why, action, door, since=since)

    standing = _unresolved(incidents)
    if (alarm := standing.get(("alarm", "tamper"))) and not lately["tamper"]:
        lately["tamper"] = [Entry(history.day_of(alarm.time), alarm.time, "alarms", "tamper")]
    inspect = Action(
        "Look inside for anything added or changed, and then clear its alarms.", Step.CLEAR_ALARMS
    )
    yield from finding(
        "tamper", "tamper", f"Inspect the reader at {door}", "Its tamper alarm went off", inspect
    )
    title, happened = f"Inspect the keypad at {door}", "It reported tampering"
    yield from finding(
        "tamper", "keypad_tamper", title, happened, Action("Look for anything added to it.")
    )
    title, happened = f"Someone is guessing at {door}", "Its alarm for wrong PINs or cards went off"
    action = Action("See in the log what was tried, and when.", Step.LIST_CREDENTIALS)
    yield from finding("strangers", "guessing", title, happened, action)
    look = Action(
        "See who it was. If people leave by the handle, the door needs an exit button or sensor."
    )
    yield from finding(
        "forced", "forced_open", f"{door} was forced open", "While locked, it was opened", look
    )
    for one in finding(
        "", "refusals", "", "Its alarm for 30 unknown palms in an hour went off", Action("")
    ):
        yield tried_by_strangers(door, one.why, one.since)
    ask = Action(
        "Ask who has had the SD card, or root on the door. Keep a backup of the site as it is."
    )
    for what in ("broken", "restarted"):
        yield from finding(
            "log_changed", what, f"The log of {door} was changed", "Its chain broke", ask
        )
    for what, happened, action in (
        (
            "missing",
            "Events were gone before a pull",
            Action("Fetch the doors' logs more often.", Step.FETCH_OFTEN),
        ),
        ("damaged", "The door had to repair its log", Action("Replace the SD card.")),
        ("unwritable", "The door could not write its log", FAULTS["storage"]),
    ):
        yield from finding("log_lost", what, f"Events of {door} are lost", happened, action)
    if len(lately["undelivered"]) >= REPEATED:
        title, happened = f"{door} recognises people but stays shut", "A grant did not get through"
        yield from finding(
            "undelivered", "undelivered", title, happened, Action("Check that output's wiring.")
        )
    if one_ := standing.get(("gallery_refused", "")):
        why = f"It still uses an earlier one: {one_.detail}."
        yield Finding("gallery_refused", f"{door} refused its last gallery", why, STATUS, door)
    outages = _outages(incidents, recent * 86400)
    for fault in sorted({what for kind, what in standing if kind == "fault"} | set(outages)):
        title, action = f"Fix the {fault} fault at {door}", FAULTS.get(fault, STATUS)
        if one_ := standing.get(("fault", fault)):
            since = show_day(history.day_of(one_.time)) if one_.trusted else None
            why = f"It had not ended when the log did: {one_.detail}."
            yield Finding("fault", title, why, action, door, since=since)
        else:
            why = f"It has come and gone {outages[fault]:,} times lately."
            yield Finding("fault", title, why, action, door)


def misreadings(history: History) -> Iterator[Finding]:
    """Presentations that ended in a fault, and palms that pass as two people."""
    rows = history.rows
    lately = rows.day >= history.lately[rows.door]
    errors = np.bincount(rows.door[lately & history.has(reasons=["fault", "hardware"])])
    for door in np.flatnonzero(errors >= REPEATED):
        name, why = history.doors[door], f"{errors[door]:,} presentations ended in a fault lately."
        action = Action("Test the reader, and see what errors it has reported.", Step.DIAGNOSE)
        yield Finding("errors", f"{name} fails while reading hands", why, action, name)
    twice = np.bincount(rows.candidate[lately & history.has(reasons=["ambiguous"])])
    for person in np.flatnonzero(twice >= REPEATED).tolist():
        if person > ERASED_PERSON:
            why = f"A palm passed as theirs and as someone else's {twice[person]:,} times lately."
            action = Action("Find the two records, and remove the wrong palm.", Step.FIND_DOUBLES)
            title = f"{history.display_name(person)} may be enrolled twice"
            yield Finding("lookalike", title, why, action, person=history.people[person])


def prints(history: History) -> Iterator[Finding]:
    """Doors at which something matched a member and had not the relief of a palm."""
    rows = history.rows
    lately = (rows.day >= history.lately[rows.door]) & history.has(reasons=["print"])
    for door in np.unique(rows.door[lately]).tolist():
        here, name = lately & (rows.door == door), history.doors[door]
        copied = [one for one in np.unique(rows.candidate[here]).tolist() if one > ERASED_PERSON]
        whose = ", ".join(map(history.display_name, copied[:MOST_NAMED]))
        more = f" and {len(copied) - MOST_NAMED:,} more" * (len(copied) > MOST_NAMED)
        times = "once" if here.sum() == 1 else f"{here.sum():,} times"
        why = f"It refused a palm with no relief {times} lately."
        why += f" The palms were like those of {whose}{more}." * bool(copied)
        action = Action(
            "Ask them whether they were turned away then. If they were, test the reader. "
            "If not, someone has a photograph of their hand: find out who it is.",
            Step.SELFTEST,
        )
        since = show_day(rows.day[here].min()) if rows.trusted[here].all() else None
        yield Finding("prints", f"A print was tried at {name}", why, action, name, since=since)


def _unresolved(incidents: list[Incident]) -> dict[tuple[str, str], Incident]:
    """Incidents that had not ended when the log did. A restart raises lasting ones again."""
    standing: dict[tuple[str, str], Incident] = {}
    for one in incidents:
        if one.kind == "start":
            standing = {key: old for key, old in standing.items() if key[0] == "gallery_refused"}
        elif one.kind == "gallery":
            standing.pop(("gallery_refused", ""), None)
        elif one.kind == "gallery_refused":
            standing[one.kind, ""] = one
        elif one.kind in ("fault", "alarm") and one.raised:
            standing[one.kind, one.what] = one
        else:
            standing.pop((one.kind, one.what), None)
    return standing


def _outages(incidents: list[Incident], since: float) -> dict[str, int]:
    """Faults that keep coming back. One that is only the door's start does not count."""
    counts: dict[str, int] = defaultdict(int)
    started = -np.inf
    for one in incidents:
        if one.kind == "start":
            started = one.time
        elif one.kind == "fault" and one.raised and one.time > max(since, started + LASTING):
            counts[one.what] += 1
    return {fault: count for fault, count in counts.items() if count >= REPEATED}
