"""The events that a door logs, and what a reader of the log may rely on. No I/O.

A door writes an `Event`, whose keys go into the line in the order of its fields. A site reads each
line as a `LoggedEvent`, a plain dict, which is fast and keeps the kinds and keys of later releases.
"""

from typing import Annotated, Any, ClassVar, Literal, NotRequired, Required

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, TypeAdapter, with_config
from typing_extensions import TypedDict  # pydantic takes typing's only from Python 3.12

FORMAT = 1
ERASED = "erased"
PERSON_ID = "P-[0-9A-F]{10}"
Person = Annotated[str, Field(pattern=f"^({PERSON_ID}|{ERASED})$")]
Time = Annotated[float, Field(ge=0, lt=2**35)]  # the year 3058, which every calendar can show
Real = Annotated[float, Field(gt=-1e9, lt=1e9)]
Output = Literal["relay", "osdp"]


class Candidate(TypedDict, total=False):
    person: Person
    score: Real
    palm: int | None


class Frame(TypedDict):
    """A frame's best candidate, and what another model needs to score it again."""

    person: Person
    score: Real
    evidence: NotRequired[Real]
    features: NotRequired[str]
    palm: NotRequired[int | None]


class Quality(TypedDict, total=False):
    sharpness: Real
    brightness: Real
    width: Real
    skin: Real


class Milliseconds(TypedDict, total=False):
    total: Real
    extract: Real
    match: Real


class ReliefFigures(TypedDict):
    strength: Real
    odds: Real  # logarithmic, that the shape is a palm's


class _Analysed(TypedDict, total=False):
    candidates: list[Candidate]
    threshold: Real | None
    frames: list[Frame | None]
    quality: Quality | None
    ms: Milliseconds
    model: str | None
    recipe: Annotated[int, Field(ge=0, lt=2**31)]


class Measurements(_Analysed, total=False):
    """What a presentation's event says of its frames."""

    unusable: list[str]
    gallery: int
    relief: ReliefFigures


class _Leading(TypedDict, total=False):
    seq: Required[Annotated[int, Field(gt=0, lt=10**18)]]
    format: Required[Annotated[int, Field(ge=1, le=FORMAT)]]
    id: Required[str]
    door: Required[str]
    kind: Required[str]
    time: Required[Time]
    time_trusted: bool
    decision: str
    reason: str | None
    person: Person | None
    observe_only: bool


@with_config(ConfigDict(strict=True, extra="allow", cache_strings="keys"))
class LoggedEvent(_Leading, _Analysed, total=False):
    """The keys that a site computes with. It checks them, as anyone can write a hashed line."""

    detail: str | None
    previous: Required[str]
    redacted: str
    hash: Required[str]


LOGGED_EVENT = TypeAdapter(LoggedEvent).validator


class Event(BaseModel):
    """A field that is not given is left out of the line."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    kind: ClassVar[str]

    def logged(self) -> dict[str, Any]:
        """The keys that follow the kind and the time."""
        given = {key: value for key, value in self if key in self.model_fields_set}
        measurements: dict[str, Any] = given.pop("measurements", {})
        return given | measurements


class Presentation(Event):
    kind = "presentation"
    decision: str  # granted, awaiting_second_factor, refused, retry or error
    reason: str | None
    person: str | None
    observe_only: bool
    detail: str | None = None
    measurements: SkipValidation[Measurements] = Measurements()  # its keys are the line's own


class CredentialShown(Event):
    """A card or a PIN. It is no `Presentation`, so that figures about palms leave it out."""

    kind = "credential"
    credential: str  # card or pin; the number and the digits are never logged
    decision: str
    reason: str | None
    person: str | None
    observe_only: bool
    detail: str | None


class Undelivered(Event):
    """The grant before this did not reach the relay, or the panel did not confirm it."""

    kind = "undelivered"
    output: Output


class Started(Event):
    kind = "start"
    version: str
    recipe: int
    gallery: int | None
    model: str | None
    output: Output
    observe_only: bool
    simulated: bool
    memory_lost: bool  # the persistent state was damaged


class Stopped(Event):
    kind = "stop"


class GalleryInstalled(Event):
    kind = "gallery"
    gallery: int
    model: str
    people: int
    palms: int
    saved: bool


class GalleryRefused(Event):
    kind = "gallery_refused"
    cause: str
    detail: str


class InputChanged(Event):
    kind = "input"
    event: str


class PanelChanged(Event):
    kind = "panel"
    event: str


class KeypadChanged(Event):
    kind = "keypad_link"
    event: str


class ScheduleChanged(Event):
    kind = "schedule"
    unlocked: bool
    reason: str | None  # why the schedule leaves the door locked


class Fault(Event):
    kind = "fault"
    fault: str
    raised: bool
    detail: str | None


class Alarm(Event):
    kind = "alarm"
    alarm: str
    raised: bool


class Command(Event, extra="allow"):
    """The request's own keys follow."""

    kind = "command"
    command: str


class Captured(Event):
    kind = "captured"
    images: int


class RevocationChanged(Event):
    kind = "revocation"
    person: str | None
    revoked: bool  # false for a reinstatement
    count: int | None = None  # in place of the person, when there are many


class HoldEnded(Event):
    kind = "hold_ended"


class EventsLost(Event):
    kind = "gap"
    cause: Literal["unwritable", "damaged"]
    lost: int | None
    detail: str | None = None
