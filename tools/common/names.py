"""People's names and ids, as they are typed and shown."""

import re
import secrets
import unicodedata

from device.formats.ids import show_id as show_id
from tools.common.errors import InvalidError

LONGEST_NAME = 200
MOST_LISTED = 5  # names in one message
ID = re.compile(r"P-([0-9A-F]{10})", re.IGNORECASE)
NO_GROUPS = ("none", "null", "n/a", "-", "--", "–", "—")
# Embeddings, overrides and isolates. Joiners and direction marks are not among them.
DIRECTION_CONTROL = re.compile("[\u202a-\u202e\u2066-\u2069]")
BETWEEN_GROUPS = re.compile(r"[,;|\r\n]")
LISTED_GROUP = re.compile(r' ?"([^",;|]*,[^";|]*)" ?(?=[,;|]|$)|([^,;|\r\n]+)')


def new_id() -> int:
    """Random, so that neither an erasure nor a restored backup hands an old id to someone else."""
    return secrets.randbits(40)


def parse_id(text: str) -> int | None:
    found = ID.fullmatch(text.strip())
    return int(found[1], 16) if found else None


def fold(text: str) -> str:
    """For comparing names, where letter case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def natural_key(name: str) -> tuple[list[str | int], str]:
    """For sorting names as people do: "Door 2" comes before "door 10"."""
    parts = re.split(r"([0-9]+)", fold(name))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


def name_key(name: str) -> str:
    """The same for "Ada Lovelace" and "LOVELACE, Ada"."""
    last, _, first = name.replace("’", "'").partition(",")
    return fold(f"{first} {last}")


def staff_key(number: str) -> str:
    return number.lower().lstrip("0") or "0"


def clean_staff_number(text: str) -> str:
    if not (number := text.strip()).isprintable() or not 0 < len(number) <= LONGEST_NAME:
        raise InvalidError(f"a staff number is one line of 1 to {LONGEST_NAME} characters")
    return number


def clean_group(text: str) -> str:
    name = clean_name(text)
    if BETWEEN_GROUPS.search(name) or fold(name) in NO_GROUPS:
        raise InvalidError(
            f"{name} cannot name a group: it would read as several groups, or as none"
        )
    return name


def parse_groups(text: str) -> list[str]:
    """The names in a list such as "Staff; Cleaners". "none" is an empty list.

    A name with a comma, which only an import makes, stands in double quotes.
    """
    listed = [] if fold(text) in NO_GROUPS else LISTED_GROUP.findall(text)
    return [
        clean_name(quoted) if quoted else clean_group(bare)
        for quoted, bare in listed
        if quoted or bare.strip()
    ]


def clean_name(text: str) -> str:
    """One spelling for each name: macOS writes "é" as two characters, and keyboards as one."""
    name = unicodedata.normalize("NFC", text).strip()
    categories = set() if name.isprintable() else set(map(unicodedata.category, name))
    if not name or (categories and categories <= {"Cf", "Zs"}):
        raise InvalidError("a name cannot be empty")
    if len(name) > LONGEST_NAME:
        raise InvalidError(f"a name can have at most {LONGEST_NAME} characters")
    if "Cs" in categories:
        raise InvalidError("the name is not valid UTF-8")
    if categories & {"Cc", "Zl", "Zp"}:
        raise InvalidError("a name cannot hold line breaks, tabs or other control characters")
    if parse_id(name) is not None:
        raise InvalidError(f"{name} is an id, and cannot be a name")
    return name


def new_name(text: str) -> str:
    """For a name that is about to be stored. One that a site already holds need only be clean."""
    if found := DIRECTION_CONTROL.search(name := clean_name(text)):
        raise InvalidError(
            f"a name cannot hold U+{ord(found[0]):04X}, an invisible character that reorders "
            "text: type the name instead of pasting it"
        )
    return name


def name_some(names: list[str], between: str = ", ") -> str:
    more = len(names) - MOST_LISTED
    return between.join(names[:MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
