"""The labels of a field trial, which say whose each hand was: their sheet, and their events."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from math import inf
from pathlib import Path

import numpy as np

from tools.common.errors import InvalidError, Remedy
from tools.common.names import parse_id, show_id
from tools.common.spreadsheets.read import read_table
from tools.reports.field.history import ERASED_PERSON, NOBODY, Column, History, Numbering
from tools.reports.field.visits import pauses

HEADER = ("event", "time", "door", "who", "note")
ANSWERS = ("reader_said", "reader_named")
COLUMNS = {"event": ("event id", "id"), "who": ("label", "truth", "true person", "actual")}
MOST_ROWS = 150_000  # which a sheet can hold and still be read back
EVENT = re.compile(r"(?:id:)?([a-z2-7]{8}-\d{1,18})")
# The few readers whose events' ids a spreadsheet would take for numbers or dates.
MISREAD = re.compile(r"\d+e|february|november|december")
STRANGER = re.compile(r"(?:stranger|not enrolled)(?:[ :#_-]+(.+)|(\d+))?")
NO_HAND = ("no hand", "skip")
NOT_KNOWN = ("", "?", "-", "n/a")


@dataclass(frozen=True)
class Label:
    """A label with neither a person nor a stranger marks a presentation that was no attempt."""

    person: str | None = None  # their id
    stranger: str | None = None  # what tells them from other strangers, if anything does


def sheet_rows(history: History, sample: int | None, answers: bool) -> list[tuple[str, ...]]:
    """In the order of time. A sample is of whole visits, at random, so that it is unbiased."""
    rows, chosen = history.rows, np.flatnonzero(~history.has(["error"]))
    if sample and sample < len(chosen):
        visit = pauses(history).cumsum()[chosen]
        lot = np.random.default_rng().permutation(visit.max() + 1)[visit]
        chosen = chosen[lot <= np.sort(lot)[sample - 1]]
    if len(chosen) > MOST_ROWS:
        raise InvalidError(
            f"a sheet holds up to {MOST_ROWS:,} presentations, and these are {len(chosen):,}: "
            "choose fewer",
            Remedy.CHOOSE_EVENTS,
        )
    return [
        tuple(_cells(history, row))[: len(HEADER) + answers * len(ANSWERS)]
        for row in chosen[np.argsort(rows.time[chosen], kind="stable")]
    ]


def read_labels(path: Path, names: dict[str, str], encoding: str | None = None) -> dict[str, Label]:
    """By event id, without the rows left empty. `names` are by id. Every bad row is named."""
    table = read_table(path, COLUMNS, encoding=encoding)
    if missing := [column for column in COLUMNS if column not in table.headings]:
        raise InvalidError(f"{path} has no column {missing[0]}", Remedy.WRITE_SHEET)
    called = defaultdict(list)
    for shown, name in names.items():
        called[_plain(name)].append(shown)
    labels: dict[str, Label] = {}
    faults = []
    for row in table.rows:
        if (who := _plain(row.cells["who"])) in NOT_KNOWN:
            continue
        try:
            if not (event := EVENT.fullmatch(_plain(row.cells["event"]))):
                raise InvalidError(f'"{row.cells["event"]}" is not an event id such as mzxw6ytb-17')
            label = _label(who, row.cells["who"], called)
            if labels.setdefault(event[1], label) != label:
                raise InvalidError(f"{event[1]} has another label further up")
        except InvalidError as fault:
            faults.append(f"line {row.line}: {fault}")
    if faults:
        more = f"; and {len(faults) - 5} more" if faults[5:] else ""
        raise InvalidError(f"{path}, {'; '.join(faults[:5])}{more}")
    if not labels:
        raise InvalidError(f"{path} has no labels yet: fill in the column who")
    return labels


def _label(who: str, typed: str, called: dict[str, list[str]]) -> Label:
    if (number := parse_id(who)) is not None:
        return Label(show_id(number))
    meanings = [Label(shown) for shown in called.get(who, ())]
    if stranger := STRANGER.fullmatch(who):
        meanings.append(Label(stranger=stranger[1] or stranger[2] or ""))
    if who in NO_HAND:
        meanings.append(Label())
    if len(meanings) > 1:
        ids = " or ".join(label.person for label in meanings if label.person)
        raise InvalidError(f'"{typed}" has more than one meaning: write {ids}')
    if not meanings:
        wanted = (
            "a name or id" if called else "an id such as P-0123456789 (these logs have no names)"
        )
        raise InvalidError(f'nobody is called "{typed}": write {wanted}, "stranger" or "no hand"')
    return meanings[0]


def _cells(history: History, row: int) -> Iterator[str]:
    rows, source = history.rows, history.source
    yield "id:" * bool(MISREAD.fullmatch(history.readers[rows.reader[row]])) + history.event_id(row)
    when = datetime.fromtimestamp(rows.time[row], source.zone)
    yield f"{when:%Y-%m-%d %H:%M:%S}" + " (clock not trusted)" * (not rows.trusted[row])
    yield from (history.doors[rows.door[row]], "", "")
    yield ": ".join(filter(None, history.outcomes[rows.outcome[row]]))
    yield history.display_name(rows.person[row])


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").casefold().split())


@dataclass
class Truth:
    """The labels as columns, with a row for each presentation."""

    person: Column  # the enrolled person whose hand it was, or NOBODY
    stranger: Column  # a number for each stranger, from 1; or 0
    no_attempt: Column  # labelled, but it counts for nothing
    unmatched: int  # labels of events that are not in the logs
    unsure: int  # labels that cannot be checked: two events have that id, or its person is erased
    outsiders: dict[int, int]  # each row of a member whom the door did not hold, and who it was

    @property
    def attempts(self) -> Column:
        return np.asarray((self.person != NOBODY) | (self.stranger != 0))


def match_labels(history: History, labels: dict[str, Label]) -> Truth:
    """Match labels to presentations. Labelled people who are in no event join `history.people`."""
    rows, found = history.rows, {}
    person, stranger = np.zeros((2, len(rows.seq)), np.int32)
    no_attempt = history.has(["error"])  # the door was out of order, whatever the hand
    people = Numbering({shown: number for number, shown in enumerate(history.people)})
    logged, strangers, unsure = set(people), Numbering({None: 0}), set()
    held, outsiders = _held(history), {}
    seqs = np.array([int(event.partition("-")[2]) for event in labels])
    for row in np.flatnonzero(np.isin(rows.seq, seqs)).tolist():
        if (event := history.event_id(row)) in labels:
            if event in found:
                unsure.add(event)
            found[event] = row
    if not found:
        raise InvalidError("none of the labelled events is a presentation in these logs")
    for event, row in found.items():
        label = labels[event]
        if rows.candidate[row] == ERASED_PERSON and label.person and label.person not in logged:
            unsure.add(event)
        if event in unsure or no_attempt[row] or label == Label():
            no_attempt[row] = True
        elif label.person and not held(row, label.person):
            stranger[row], outsiders[row] = strangers[label], people[label.person]
        elif label.person:
            person[row] = people[label.person]
        else:
            stranger[row] = strangers[label.stranger]
    history.people = list(people)
    return Truth(person, stranger, no_attempt, len(labels) - len(found), len(unsure), outsiders)


def _held(history: History) -> Callable[[int, str], bool]:
    """Whether the gallery that a row met held a person. It did, unless that is known to be false.

    What a door logged outranks the site's records: whoever was its candidate was in its gallery.
    """
    rows, source = history.rows, history.source
    known = set(source.names).union(*source.members.values())
    numbers = {shown: number for number, shown in enumerate(history.people)}

    @cache
    def candidates(door: int, gallery: int) -> set[int]:
        span = history.span(door)
        return set(np.unique(rows.candidate[span][rows.gallery[span] == gallery]).tolist())

    def held(row: int, person: str) -> bool:
        members = source.members.get(history.readers[rows.reader[row]])
        number = history.galleries[rows.gallery[row]]
        if members is None or person not in known or not isinstance(number, int):
            return True
        if any(first <= number < (dropped or inf) for first, dropped in members.get(person, ())):
            return True
        return numbers.get(person) in candidates(rows.door[row], rows.gallery[row])

    return held
