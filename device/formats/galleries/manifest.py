"""The JSON inside a gallery. docs/reference/gallery.md says what each key means."""

from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, Field, NonNegativeInt

from device.formats.envelope import Edition
from device.formats.members import Terms
from device.formats.record import Record
from device.formats.rules import DoorRules

# The pipeline takes a second to import, so its sizes are repeated here. A test compares them.
MEAN_BYTES, SKETCH_BYTES, MAX_TEMPLATES = 4 * 3 * 49 * 3, 256, 10
LENGTH_BYTES = 4


class PalmEntry(Record):
    id: int
    person: int
    templates: int = Field(ge=1, le=MAX_TEMPLATES)


class Member(Record):
    terms: Terms
    stamp: int = 0


class Manifest(Record):
    made_at: AwareDatetime
    time_zone: ZoneInfo
    palms: list[PalmEntry]
    model_bytes: NonNegativeInt
    template_bytes: NonNegativeInt
    fingerprint: str = ""
    rules: DoorRules = DoorRules()
    member_bytes: dict[int, NonNegativeInt]
    model_stamp: int = 0
    base: Edition | None = None  # only in a part
    dropped: list[int] = Field(default_factory=list)


def with_length(text: str) -> bytes:
    return len(data := text.encode()).to_bytes(LENGTH_BYTES, "little") + data


def split(data: bytes) -> tuple[bytes, bytes]:
    """The text that `with_length` wrote, and what follows it."""
    end = LENGTH_BYTES + int.from_bytes(data[:LENGTH_BYTES], "little")
    if end > len(data):
        raise ValueError("it is cut short")
    return data[LENGTH_BYTES:end], data[end:]
