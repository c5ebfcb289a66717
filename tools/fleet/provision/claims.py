"""Whether the machine that answers may be set up as a door of this site. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass

from tools.common.errors import ConflictError, DoorError, Remedy
from tools.fleet.provision.session import Facts
from tools.site.doors.doors import Door

FOREIGN = "it obeys another site, or this one after a rekey, and is untouched"


@dataclass(frozen=True)
class Claim:
    name: str
    new_card: bool = False  # the door is known, under another key
    take_over: bool = False  # from another site


def check(claim: Claim, facts: Facts, doors: Sequence[Door], site_keys: Sequence[str]) -> None:
    for door in doors:
        if door.key == facts.key and door.name != claim.name:
            raise ConflictError(f"that reader is already this site's door {door.name}")
        is_another = facts.key not in (None, door.key) or not facts.installed
        if door.name == claim.name and is_another and not claim.new_card:
            raise ConflictError("the site knows another reader by this name", Remedy.REPLACE_DOOR)
    if facts.site_key not in (None, *site_keys) and not claim.take_over:
        raise ConflictError(FOREIGN, Remedy.TAKE_OVER)


def check_same(door: Door, facts: Facts, site_key: str) -> None:
    """An address may have passed to another door, or the door to another site."""
    if facts.key not in (None, door.key) or not facts.installed:
        raise DoorError(f"another reader answers at {door.address}", Remedy.CORRECT_ADDRESS)
    if facts.site_key not in (None, site_key):
        raise ConflictError(FOREIGN)
