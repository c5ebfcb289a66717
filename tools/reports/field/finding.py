"""A finding tells the operator what to do, and the evidence for it in the logs."""

from dataclasses import dataclass

# The chance of a false finding of one kind anywhere in a report, shared out among its tests.
CHANCE = 0.001
SECURITY = ("false_match", "tamper", "forced", "prints", "strangers", "log_changed")
URGENT_FIRST = (
    *(*SECURITY, "fault", "gallery_refused", "undelivered", "errors"),
    *("lens", "light", "placement", "scores", "enrolment", "lookalike", "log_lost"),
)


@dataclass(frozen=True)
class Finding:
    kind: str
    title: str
    why: str
    action: str
    door: str | None = None
    person: str | None = None  # the id
    since: str | None = None  # the day, if it is known
