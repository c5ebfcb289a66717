"""What a door can be asked."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field, TypeAdapter, ValidationError

from device.formats.envelope import Edition
from device.formats.record import Record, explain

EXPORT_PAGE = 2000  # events to a reply: the door reads them between two frames
LONGEST_HOLD = 12 * 3600  # seconds: a working day, so that a forgotten door locks by night

Message = dict[str, Any]
Reply = tuple[Message, bytes]


class ControlError(Exception):
    """The request cannot be carried out. The message is for the user."""


class Status(Record):
    command: Literal["status"] = "status"


class Wait(Record):
    """The status, as soon as the door has logged anything but `last_event`, or after `seconds`."""

    command: Literal["wait"] = "wait"
    last_event: int | None
    seconds: float = Field(default=5, gt=0, le=60)


class Pair(Record):
    command: Literal["pair"] = "pair"
    site_key: str
    replace: bool = False


class Lineage(Record):
    """The galleries that one copy of a site has made for a door."""

    up_to: int = 0  # those up to this number, whose digests it no longer has
    digests: tuple[str, ...] = ()  # and those whose digests begin like this

    def includes(self, edition: Edition) -> bool:
        return edition.number <= self.up_to or edition.digest.startswith(self.digests)


class Install(Record):
    """The gallery file follows."""

    command: Literal["install"] = "install"
    replaces: Lineage | None = None  # refuse it if the door's latest is not one of these


class InstallPart(Record):
    """A part follows: what has changed since the gallery that `ListHoldings` described."""

    command: Literal["install-part"] = "install-part"


class ListHoldings(Record):
    """The reply is followed by `Holdings`. It is refused if the door needs a whole gallery."""

    command: Literal["holdings"] = "holdings"


class Holdings(Record):
    """The stamps that the site gave to what is in a door's gallery. Zero matches nothing."""

    edition: Edition
    model: int
    members: dict[int, int]


class Rekey(Record):
    """A gallery that this key has signed follows. With it, the door obeys this key alone."""

    command: Literal["rekey"] = "rekey"
    site_key: str


class Revocations(Record):
    """A list to merge with the door's may follow. The reply is followed by the door's."""

    command: Literal["revocations"] = "revocations"
    mend: bool = False  # it comes straight from the site, so it can stand in for a lost one


class Members(Record):
    """The reply is followed by a JSON object: the terms of each id in the gallery."""

    command: Literal["members"] = "members"


class Stick(Record):
    """A bundle follows. The reply file comes in interim replies."""

    command: Literal["stick"] = "stick"


class Capture(Record):
    """The reply is followed by PNG files, whose lengths it lists. Interim ones give advice."""

    command: Literal["capture"] = "capture"
    count: int = Field(default=1, ge=1, le=20)
    seconds: float = Field(default=60, gt=0, le=300)


class Export(Record):
    """The reply is followed by a page of lines. An empty page is the end."""

    command: Literal["export"] = "export"
    after: int = Field(default=0, ge=0, lt=2**63)


class Unlock(Record):
    command: Literal["unlock"] = "unlock"


class HoldOpen(Record):
    command: Literal["hold-open"] = "hold-open"
    seconds: float = Field(ge=0, le=LONGEST_HOLD)  # 0 ends it


class Lockdown(Record):
    command: Literal["lockdown"] = "lockdown"
    on: bool


class LockToday(Record):
    """Keep the unlock schedule from opening the door until midnight, and end any hold."""

    command: Literal["lock-today"] = "lock-today"
    on: bool = True


class ClearAlarms(Record):
    command: Literal["clear-alarms"] = "clear-alarms"


class PairPanel(Record):
    command: Literal["pair-panel"] = "pair-panel"
    seconds: float = Field(default=60, gt=0, le=600)


class PairKeypad(Record):
    command: Literal["pair-keypad"] = "pair-keypad"
    seconds: float = Field(default=60, gt=0, le=600)


class SetTime(Record):
    command: Literal["set-time"] = "set-time"
    to: AwareDatetime


Request = (
    Status
    | Wait
    | Pair
    | Install
    | InstallPart
    | ListHoldings
    | Rekey
    | Revocations
    | Members
    | Stick
    | Capture
    | Export
    | Unlock
    | HoldOpen
    | Lockdown
    | LockToday
    | ClearAlarms
    | PairPanel
    | PairKeypad
    | SetTime
)
_REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="command")])


def parse_request(message: Message) -> Request:
    try:
        return _REQUEST.validate_python(message)
    except ValidationError as error:
        raise ControlError(explain(error)) from error
