"""A finding tells the operator what to do, and the evidence for it in the logs."""

from dataclasses import dataclass
from enum import StrEnum, auto

# The chance of a false finding of one kind anywhere in a report, shared out among its tests.
CHANCE = 0.001
SECURITY = ("false_match", "tamper", "forced", "prints", "strangers", "log_changed")
URGENT_FIRST = (
    *(*SECURITY, "fault", "gallery_refused", "undelivered", "errors"),
    *("lens", "light", "placement", "scores", "enrolment", "lookalike", "log_lost"),
)


class Step(StrEnum):
    """What Palmgate itself can do towards an action. Each front end says how."""

    SELFTEST = auto()
    DIAGNOSE = auto()  # the self-test, and the daemon's own journal
    PUSH = auto()
    STATUS = auto()
    CLEAR_ALARMS = auto()
    LIST_CREDENTIALS = auto()
    FETCH_OFTEN = auto()
    FIND_DOUBLES = auto()
    ENROL_AGAIN = auto()


@dataclass(frozen=True)
class Action:
    text: str  # it names no command
    step: Step | None = None


@dataclass(frozen=True)
class Finding:
    kind: str
    title: str
    why: str
    action: Action
    door: str | None = None
    person: str | None = None  # the id
    since: str | None = None  # the day, if it is known
