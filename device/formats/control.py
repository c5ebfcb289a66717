"""The control socket's messages: one request and one reply to a connection.

Each is a line of JSON, whose `bytes` says how many raw bytes follow the line.
"""

import json
from io import BufferedIOBase
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field, TypeAdapter, ValidationError

from device.formats.envelope import LARGEST
from device.formats.record import Record, explain

PROTOCOL = 1
LONGEST_LINE = 1 << 16
EXPORT_PAGE = 2000  # events to a reply: the door reads them between two frames


class ControlError(Exception):
    """The request cannot be carried out. The message is for the user."""


class Status(Record):
    command: Literal["status"] = "status"


class Pair(Record):
    command: Literal["pair"] = "pair"
    site_key: str
    replace: bool = False


class Install(Record):
    """The gallery file follows."""

    command: Literal["install"] = "install"


class Capture(Record):
    """The reply is followed by PNG files, whose lengths it lists."""

    command: Literal["capture"] = "capture"
    count: int = Field(default=1, ge=1, le=20)
    seconds: float = Field(default=60, gt=0, le=300)


class Export(Record):
    """The reply is followed by a page of lines. An empty page is the end."""

    command: Literal["export"] = "export"
    after: int = Field(default=0, ge=0, lt=2**63)


class Unlock(Record):
    command: Literal["unlock"] = "unlock"


class Lockdown(Record):
    command: Literal["lockdown"] = "lockdown"
    on: bool


class ClearAlarms(Record):
    command: Literal["clear-alarms"] = "clear-alarms"


class PairPanel(Record):
    command: Literal["pair-panel"] = "pair-panel"
    seconds: float = Field(default=60, gt=0, le=600)


class SetTime(Record):
    command: Literal["set-time"] = "set-time"
    to: AwareDatetime


Request = (
    Status
    | Pair
    | Install
    | Capture
    | Export
    | Unlock
    | Lockdown
    | ClearAlarms
    | PairPanel
    | SetTime
)
_REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="command")])


def parse_request(message: dict[str, Any]) -> Request:
    try:
        return _REQUEST.validate_python(message)
    except ValidationError as error:
        raise ControlError(explain(error)) from error


def send(stream: BufferedIOBase, message: dict[str, Any], payload: bytes = b"") -> None:
    line = json.dumps({"protocol": PROTOCOL, "bytes": len(payload), **message})
    stream.write(line.encode() + b"\n")
    stream.write(payload)
    stream.flush()


def receive(stream: BufferedIOBase) -> tuple[dict[str, Any], bytes]:
    line = stream.readline(LONGEST_LINE)
    if not line.endswith(b"\n"):
        raise ControlError("the message is cut short or too long")
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise ControlError("the message is not a JSON object")
    if (protocol := message.pop("protocol", PROTOCOL)) != PROTOCOL:
        raise ControlError(f"the message has protocol {protocol}, and this version has {PROTOCOL}")
    size = message.pop("bytes", 0)
    if type(size) is not int or not 0 <= size <= LARGEST:
        raise ControlError(f"bytes: a message is followed by 0 to {LARGEST}")
    payload = stream.read(size)
    if len(payload) < size:
        raise ControlError("the message is cut short")
    return message, payload
