"""The events as columns of numbers, which is how a million of them stay small and quick."""

from array import array
from collections import Counter
from collections.abc import Container, Hashable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from math import nan
from statistics import median_low
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from device.formats.events import ERASED
from tools.logs.lines import Event
from tools.logs.source import Source

Column = np.ndarray
NOBODY, ERASED_PERSON = 0, 1  # in place of a person's number: none, and one who has been erased
FIRST_RECIPE = 2  # of the doors that do not log theirs with each presentation
ROUTINE = {"door_opened", "door_closed", "exit_button", "keypad"}
INCIDENT_KINDS = {
    "start",
    "gallery",
    "gallery_refused",
    "fault",
    "alarm",
    "gap",
    "undelivered",
    "input",
}
LATELY_DAYS = 14  # days for which a past incident is still something to do
SET_BACK = 3600  # seconds by which a clock must be corrected to put its earlier times in doubt
INTEGERS = (
    *("reader", "outcome", "person", "candidate", "model", "gallery"),
    *("recipe", "trusted", "observing"),
)
REALS = ("score", "runner_up", "threshold", "sharpness", "brightness", "width", "ms")


class Numbering(dict[Any, int]):
    """Gives each key the next number when it is first looked up."""

    def __missing__(self, key: Hashable) -> int:
        self[key] = number = len(self)
        return number


class Incident(NamedTuple):
    """An event about the door's health, such as a fault or an alarm."""

    reader: str
    seq: int
    time: float
    trusted: bool
    kind: str
    what: str
    raised: bool
    detail: str


@dataclass
class Presentations:
    """A row each, by door and in the order in which they happened. Unknown figures are NaN."""

    door: Column  # these seven are numbers in the lists of `History`
    reader: Column
    outcome: Column
    person: Column
    candidate: Column
    model: Column
    gallery: Column
    recipe: Column
    seq: Column
    time: Column  # as logged
    day: Column  # local, from 1970; never going back at one door
    trusted: Column  # whether that is the true day
    observing: Column
    score: Column
    runner_up: Column
    threshold: Column
    sharpness: Column
    brightness: Column
    width: Column
    ms: Column


@dataclass
class History:
    source: Source
    rows: Presentations
    doors: list[str]
    readers: list[str]
    outcomes: list[tuple[str, str]]  # decision and reason
    people: list[str]
    models: list[str]
    galleries: list[object]  # their numbers, as logged
    incidents: list[Incident]  # by reader, in order
    kinds: Counter[str]
    unreadable: int  # presentations whose keys are not as documented
    frames: dict[str, list[Event]]  # of the events that were asked for, by id
    ended: dict[str, float]  # each reader's last trusted time
    revoked: set[str]  # the ids of those whom the doors were last told to refuse

    def has(self, decisions: Container[str] = (), reasons: Container[str] = ()) -> Column:
        """Which rows have one of these decisions, or one of these reasons."""
        wanted = [decision in decisions or why in reasons for decision, why in self.outcomes]
        return np.array(wanted, bool)[self.rows.outcome]

    def span(self, door: int) -> slice:
        return slice(*np.searchsorted(self.rows.door, np.array([door, door + 1], np.int32)))

    def event_id(self, row: int) -> str:
        return f"{self.readers[self.rows.reader[row]]}-{self.rows.seq[row]}"

    def day_of(self, time: float) -> int:
        return (datetime.fromtimestamp(time, self.source.zone).date() - date(1970, 1, 1)).days

    @cached_property
    def lately(self) -> Column:
        """The first recent day of each door. One door's wrong clock does not move another's."""
        ends = dict.fromkeys(self.doors, 0)
        for reader, time in self.ended.items():
            door = self.source.doors[reader]
            ends[door] = max(ends[door], self.day_of(time))
        usual = median_low([day for day in ends.values() if day] or [0])
        return np.array([max(day, usual) - LATELY_DAYS + 1 for day in ends.values()], int)

    def display_name(self, person: int) -> str:
        shown = self.people[person]
        return f"{self.source.names[shown]} ({shown})" if shown in self.source.names else shown


def show_day(day: int) -> str:
    return (date(1970, 1, 1) + timedelta(int(day))).isoformat()


def read(source: Source, with_frames: Container[str] = ()) -> History:
    readers, outcomes, models, galleries = Numbering(), Numbering(), Numbering(), Numbering()
    people = Numbering({None: NOBODY, ERASED: ERASED_PERSON})
    whole, real, times, seqs = array("i"), array("f"), array("d"), array("q")
    kinds: Counter[str] = Counter()
    reached: dict[str, int] = {}
    ended: dict[str, float] = {}
    incidents, revocations, frames, unreadable = [], [], {}, 0
    for event in source.events:
        kind, trusted = event["kind"], event.get("time_trusted") is True
        kinds[kind] += 1
        if trusted and event["seq"] >= reached.get(reader := event["door"], 0):
            reached[reader], ended[reader] = event["seq"], event["time"]
        if kind != "presentation":
            if kind in INCIDENT_KINDS and str(event.get("event")) not in ROUTINE:
                incidents.append(_incident(event, trusted))
            elif kind == "revocation" and event.get("person"):
                revocations.append((event["time"], event["person"], event.get("revoked") is True))
            continue
        try:
            found = event.get("candidates")
            best, second = (found[0], found[1] if found[1:] else _NONE) if found else (_NONE, _NONE)
            quality = event.get("quality") or _NONE
            whole.fromlist([
                readers[event["door"]], outcomes[event["decision"], event["reason"]],
                people[event["person"]], people[best.get("person")], models[event.get("model")],
                galleries[event.get("gallery")], event.get("recipe", FIRST_RECIPE), trusted,
                event.get("observe_only") is True,
            ])  # fmt: skip
            real.fromlist([
                best.get("score", nan), second.get("score", nan), event.get("threshold") or nan,
                quality.get("sharpness") or nan, quality.get("brightness") or nan,
                quality.get("width") or nan, event.get("ms", _NONE).get("total", nan),
            ])  # fmt: skip
        except (KeyError, TypeError, AttributeError, OverflowError):
            del whole[len(times) * len(INTEGERS) :]
            unreadable += 1
            continue
        times.append(event["time"])
        seqs.append(event["seq"])
        if with_frames and (id_ := f"{event['door']}-{event['seq']}") in with_frames:
            frames[id_] = event.get("frames") or []

    columns: dict[str, Column] = {"time": np.asarray(times), "seq": np.asarray(seqs)}
    for names, values in ((INTEGERS, whole), (REALS, real)):
        columns |= zip(names, np.asarray(values).reshape(-1, len(names)).T, strict=True)
    doors = sorted(set(source.doors.values()), key=lambda name: (name.casefold(), name))
    standing = {person: revoked for _, person, revoked in sorted(revocations)}
    return History(
        source,
        _arranged(columns, source, list(readers), doors),
        doors,
        list(readers),
        [(str(decision), str(reason or "")) for decision, reason in outcomes],
        [str(person or "") for person in people],
        [str(model or "") for model in models],
        list(galleries),
        sorted(incidents),
        kinds,
        unreadable,
        frames,
        ended,
        {person for person, revoked in standing.items() if revoked},
    )


_NONE: Event = {}


def _incident(event: Event, trusted: bool) -> Incident:
    kind = event["kind"]
    what = event.get(kind) if kind in ("fault", "alarm") else event.get("event", event.get("cause"))
    return Incident(
        *(event["door"], event["seq"], event["time"], trusted, kind, str(what or "")),
        raised=event.get("raised") is not False,
        detail=str(event.get("detail") or event.get("lost") or event.get("output") or ""),
    )


def _arranged(
    columns: dict[str, Column], source: Source, readers: list[str], doors: list[str]
) -> Presentations:
    reader, time = columns["reader"], columns["time"]
    columns["door"] = np.array([doors.index(source.doors[r]) for r in readers], np.int32)[reader]
    # An old SD card's log may have been taken in after the new one's.
    ended = np.zeros(len(readers))
    np.maximum.at(ended, reader, time)
    restarted = {gap.reader for gap in source.gaps if gap.cause == "restarted"}
    reuses_numbers = np.array([one in restarted for one in readers], bool)[reader]
    place = np.where(reuses_numbers, time, columns["seq"])
    order = np.lexsort((place, reader, ended[reader], columns["door"]))
    columns = {name: column[order] for name, column in columns.items()}
    time, trusted = columns["time"], columns["trusted"].astype(bool)
    likely = time.copy()
    edges = np.flatnonzero(np.diff(columns["reader"], prepend=-1, append=-1))
    for part in map(slice, edges, edges[1:]):  # a clock that was set back had been wrong
        later = np.minimum.accumulate(np.where(trusted[part], time[part], np.inf)[::-1])[::-1]
        likely[part] = np.minimum(time[part], later)
    trusted &= time - likely < SET_BACK
    edges = np.flatnonzero(np.diff(columns["door"], prepend=-1, append=-1))
    day = _local_days(likely, source.zone)
    for part in map(slice, edges, edges[1:]):
        day[part] = np.maximum.accumulate(day[part])
    columns |= {"day": day, "trusted": trusted, "observing": columns["observing"].astype(bool)}
    return Presentations(**columns)


def _local_days(time: Column, zone: ZoneInfo) -> Column:
    quarters, which = np.unique(time // 900, return_inverse=True)  # every zone's days start on one
    days = [datetime.fromtimestamp(900 * quarter, zone).toordinal() for quarter in quarters]
    return (np.array(days, np.int32) - date(1970, 1, 1).toordinal())[which]
