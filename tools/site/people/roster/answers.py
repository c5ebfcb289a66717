"""The questions that an import may have, their answers, and the site's memory of those."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum

from tools.common.errors import Notice
from tools.common.names import name_key
from tools.common.spreadsheets.dates import Order
from tools.common.spreadsheets.read import heading_key
from tools.site.db.store import Store
from tools.site.people.people import Person
from tools.site.people.roster.statuses import Status

IGNORE = "ignore"  # in place of a field, for a column that is not to be read


class Topic(StrEnum):
    COLUMN = "column"  # what does it hold?
    STATUS = "status"  # what does this word mean?
    PERSON = "person"  # whom is this row about?


@dataclass(frozen=True)
class Question:
    """While one is open, nothing is imported."""

    topic: Topic
    subject: str  # a heading, a status, or the number of a line
    notice: Notice
    candidates: tuple[Person, ...] = ()


@dataclass
class Answers:
    """All that the operator has said about a file. The first three are remembered."""

    columns: dict[str, str] = field(default_factory=dict)  # each heading's field, or IGNORE
    statuses: dict[str, Status] = field(default_factory=dict)
    rows: dict[int, int | None] = field(default_factory=dict)  # by line: an id, or None for new
    unread: set[str] = field(default_factory=set)  # fields that no column is to give
    dates: Order | None = None
    encoding: str | None = None
    sheet: str | None = None
    rename: bool = False  # a known id or staff number under a new name is the same person
    trust_names: bool = False  # a name that fits one person is that person, whatever they gain
    revoke_missing: bool = False
    leavers_only: bool = False


@dataclass
class Memory:
    columns: dict[str, str] = field(default_factory=dict)  # by `heading_key`
    statuses: dict[str, Status] = field(default_factory=dict)  # by folded word
    others: set[tuple[int, bytes]] = field(default_factory=set)  # a person, a row that is not them


def recall(store: Store) -> Memory:
    rows = store.db.execute("SELECT topic, subject, answer FROM import_answers").fetchall()
    return Memory(
        {subject: answer for topic, subject, answer in rows if topic == Topic.COLUMN},
        {subject: Status(answer) for topic, subject, answer in rows if topic == Topic.STATUS},
        set(store.db.execute("SELECT person, mark FROM import_others")),
    )


def remember(store: Store, news: Memory) -> None:
    rows = [(Topic.COLUMN, *pair) for pair in news.columns.items()]
    rows += [(Topic.STATUS, *pair) for pair in news.statuses.items()]
    store.db.executemany("INSERT OR REPLACE INTO import_answers VALUES (?, ?, ?)", rows)
    store.db.executemany("INSERT OR IGNORE INTO import_others VALUES (?, ?)", news.others)


def column_key(heading: str) -> str:
    """Keeps what is in brackets: an answer about "End (trial)" is none about "End (contract)"."""
    return heading_key(heading.translate(str.maketrans("()[]", "    "))) or heading.strip()


def row_mark(name: str, staff_number: str | None, card: int | None) -> bytes:
    """Enough of a hash to know the row again, and too little to say whose it was."""
    return hashlib.sha256(f"{name_key(name)}\n{staff_number}\n{card}".encode()).digest()[:4]
