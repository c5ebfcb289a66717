"""Whether the machine that answers may be set up as a door of this site. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass

from tools.common.errors import SiteError
from tools.fleet.provision.session import Facts
from tools.site.doors.doors import Door


@dataclass(frozen=True)
class Claim:
    name: str
    new_card: bool = False  # the door is known, under another key
    take_over: bool = False  # from another site


def check(claim: Claim, facts: Facts, doors: Sequence[Door], site_keys: Sequence[str]) -> None:
    for door in doors:
        if door.key == facts.key and door.name != claim.name:
            raise SiteError(f"that reader is already this site's door {door.name}")
        is_another = facts.key not in (None, door.key) or not facts.installed
        if door.name == claim.name and is_another and not claim.new_card:
            raise SiteError(
                "the site knows another reader by this name: "
                "if this is its new SD card, run `palmgate door replace`"
            )
    if facts.site_key not in (None, *site_keys) and not claim.take_over:
        raise SiteError(
            "it obeys another site, or this one after a rekey, and is untouched. "
            "--take-over takes it from that site, whose people it then no longer admits"
        )


def check_same(door: Door, facts: Facts, site_key: str) -> None:
    """An address may have passed to another door, or the door to another site."""
    if facts.key not in (None, door.key) or not facts.installed:
        raise SiteError(
            f"another reader answers at {door.address}: correct the address with `door configure "
            "--address`, or run `palmgate door replace` if the door has a new SD card"
        )
    if facts.site_key not in (None, site_key):
        raise SiteError("it obeys another site, or this one after a rekey, and is untouched")
