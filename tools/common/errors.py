"""The errors that can stop an operation, and the remedies that may be offered with them.

A message names no command or flag, since any front end may show it. Each front end puts a `Remedy`
into its own words.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto


class Remedy(Enum):
    ADD_DOOR = auto()
    ADD_GROUP = auto()
    ADD_KEYPAD = auto()
    ADD_PERSON = auto()
    ADMIT_GROUP = auto()
    BACK_UP = auto()
    CARRY_STICK = auto()
    CHOOSE_DECISION = auto()
    CHECK = auto()
    CHOOSE_DATE_ORDER = auto()
    CHOOSE_ENCODING = auto()
    CHOOSE_EVENTS = auto()
    CHOOSE_PALM = auto()
    CHOOSE_PORT = auto()
    CHOOSE_SHEET = auto()
    CHOOSE_SITE = auto()
    CONFIRM_ADDRESS = auto()
    CONFIRM_CLOCK = auto()
    CONFIRM_CONSENT = auto()
    CONFIRM_NAMESAKE = auto()
    CONFIRM_NEWCOMER = auto()
    CONFIRM_NEW_READER = auto()
    CONFIRM_RENAME = auto()
    CORRECT_ADDRESS = auto()
    DRAW_PIN = auto()
    ENCRYPT_CONSOLE = auto()
    ENROL_FEWER = auto()
    EXPORT_LOGS = auto()
    FETCH_LIBRARIES = auto()
    FORCE_REMOVAL = auto()
    GIVE_CARD = auto()
    GIVE_PATTERN = auto()
    IDENTIFY_ROW = auto()
    LIST_DOORS = auto()
    LIST_HOLIDAYS = auto()
    LIST_PEOPLE = auto()
    LIST_SETTINGS = auto()
    LOCK_DOWN_BY_HAND = auto()
    MAP_COLUMN = auto()
    MERGE = auto()
    MAP_FLAG = auto()
    MAP_OR_IGNORE = auto()
    MAP_STATUS = auto()
    NAME_CONSOLE = auto()
    NAME_DOOR = auto()
    NAME_SESSIONS = auto()
    OVERWRITE = auto()
    OVERWRITE_BY_STICK = auto()
    PULL_LOGS = auto()
    PURGE = auto()
    PUSH = auto()
    REINSTATE = auto()
    REKEY = auto()
    REPEAT = auto()
    REMOVE_PALM = auto()
    REPAIR = auto()
    REPLACE_DOOR = auto()
    RESTORE = auto()
    RESUME_REKEY = auto()
    REVOKE = auto()
    REWIRE_RING = auto()
    SAY_CROPPED = auto()
    SEND_STICK = auto()
    SET_MODE = auto()
    SET_TIME_ZONE = auto()
    SETTLE_REVOCATION = auto()
    SYNC = auto()
    TAKE_OVER = auto()
    TEST_RING = auto()
    TRAIN = auto()
    TRUST_NAMES = auto()
    UPGRADE_DOOR = auto()
    WIPE_BY_HAND = auto()
    WRITE_SHEET = auto()


@dataclass(frozen=True)
class Notice:
    """Something to tell the operator that does not stop the operation."""

    text: str
    remedy: Remedy | None = None
    facts: dict[str, str] = field(default_factory=dict, hash=False)  # for the remedy's wording


class SiteError(Exception):
    """The request cannot be carried out. The message is meant for the operator."""

    def __init__(self, message: str, remedy: Remedy | None = None, **facts: str) -> None:
        super().__init__(message)
        self.remedy, self.facts = remedy, facts


class NotFoundError(SiteError):
    """The site has no such person, group, door or file."""


class InvalidError(SiteError):
    """A value or a file cannot be understood, or is outside its limits."""


class ConflictError(SiteError):
    """The request is well formed, but does not fit the present state of the site."""


class RefusedError(ConflictError):
    """These images may not be enrolled under this name."""


class StaleError(ConflictError):
    """Someone else has changed the record since the operator read it."""


class StoppedError(ConflictError):
    """The operator has stopped the work."""


class ForbiddenError(SiteError):
    """The operator's role does not allow it."""


class BusyError(SiteError):
    """There have been too many such requests. It may work later."""


class DamagedError(SiteError):
    """What the site has stored is no longer as it was written."""


class DoorError(SiteError):
    """The door answered, but refused the request or is not the door that was expected."""


class OfflineError(SiteError):
    """The door cannot be reached, or the connection was lost."""


def is_corruption(error: sqlite3.Error) -> bool:
    """Whether SQLite has met a broken page."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT


def notice_of(error: Exception, before: str = "") -> Notice:
    if isinstance(error, SiteError):
        return Notice(f"{before}{error}", error.remedy, error.facts)
    return Notice(f"{before}{error}")


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Put the name of a door or a person before the message of any error."""
    try:
        yield
    except SiteError as error:
        error.args = (f"{subject}: {error}",)
        raise
    except OSError as error:
        raise SiteError(f"{subject}: {error}") from error
