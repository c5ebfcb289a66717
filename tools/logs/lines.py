"""One line of a door's log: reading it, and taking a person out of it. No I/O."""

import hashlib
import json
import re
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from device.formats.events import PAGE, TAIL
from tools.common.errors import SiteError
from tools.logs.shape import ERASED, EVENT, PERSON_ID

Event = dict[str, Any]
PERSON = re.compile(PERSON_ID)
LONGEST = 2 * PAGE


def parse(line: bytes) -> Event | None:
    """None if the line is damaged, or is no event as a door writes them."""
    line = line.strip()
    if len(line) > LONGEST or hashlib.sha256(line[:-TAIL]).hexdigest().encode() != line[-66:-2]:
        return None
    try:
        event: Event = EVENT.validate_json(line)
    except ValidationError as error:
        refuse_newer(error, "these events")
        return None
    return event


def refuse_newer(error: ValidationError, what: str) -> None:
    """A later format may differ in anything, and is no damage."""
    for fault in error.errors():
        if (fault["loc"], fault["type"]) == (("format",), "less_than_equal"):
            raise SiteError(f"reading {what}, of format {fault['input']}, needs a newer Palmgate")


def hash_of(event: Event) -> str:
    """As the door wrote it, which is what the next event names."""
    return str(event.get("redacted") or event["hash"])


def without(value: Any, hidden: Callable[[str], bool], stand_in: str) -> Any:
    """A copy in which some people's ids, and what tells of their palms, are gone."""
    if isinstance(value, list):
        return [without(item, hidden, stand_in) for item in value]
    if isinstance(value, dict):
        copy = {key: without(item, hidden, stand_in) for key, item in value.items()}
        if "palm" in copy and copy.get("person") == stand_in:
            copy["palm"] = None
            copy.pop("features", None)
        return copy
    if isinstance(value, str):
        return PERSON.sub(lambda found: stand_in if hidden(found[0]) else found[0], value)
    return value


def redact(event: Event, hidden: Callable[[str], bool]) -> str:
    """The line without those people. It has a new hash, and keeps the door's for the chain."""
    kept = without(event, hidden, ERASED) | {"redacted": hash_of(event)}
    del kept["hash"]
    body = json.dumps(kept, separators=(",", ":"))[:-1]
    return f'{body},"hash":"{hashlib.sha256(body.encode()).hexdigest()}"}}'
