"""Parsing one line of a door's log. No I/O."""

from typing import Any

from pydantic import ValidationError

from device.formats.chain import PAGE, is_sealed
from device.formats.events import LOGGED_EVENT
from tools.common.errors import InvalidError

Event = dict[str, Any]  # a LoggedEvent, with the further keys of its kind
LONGEST = 2 * PAGE


def parse(line: bytes) -> Event | None:
    """None if the line is damaged, or is no event as a door writes them."""
    line = line.strip()
    if len(line) > LONGEST or not is_sealed(line):
        return None
    try:
        event: Event = LOGGED_EVENT.validate_json(line)
    except ValidationError as error:
        refuse_newer(error, "these events")
        return None
    return event


def refuse_newer(error: ValidationError, what: str) -> None:
    """Raise InvalidError if the fault is a later format, which must not pass for damage."""
    for fault in error.errors():
        if (fault["loc"], fault["type"]) == (("format",), "less_than_equal"):
            raise InvalidError(
                f"reading {what}, of format {fault['input']}, needs a newer Palmgate"
            )
