"""What a site is to its doors: its keys and a time zone. Each is set when first needed."""

import difflib
import hmac
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

import tzlocal
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    PublicFormat,
)

from device.formats.keys import show_key
from tools.common.errors import ConflictError, InvalidError, Remedy, SiteError
from tools.site.db.store import Store
from tools.site.doors.doors import Door
from tools.site.privacy import audit


def signing_key(store: Store, door: Door | None = None) -> Ed25519PrivateKey:
    """The key that this door obeys: the site's, or a former one if `rekey` has yet to reach it."""
    if door and door.former_key:
        return Ed25519PrivateKey.from_private_bytes(door.former_key)
    select = "SELECT value FROM settings WHERE name = 'signing_key'"
    while not (row := store.db.execute(select).fetchone()):
        fresh = Ed25519PrivateKey.generate().private_bytes_raw()
        store.db.execute("INSERT OR IGNORE INTO settings VALUES ('signing_key', ?)", (fresh,))
    return Ed25519PrivateKey.from_private_bytes(row[0])


def site_key(store: Store, door: Door | None) -> str:
    return show_key(signing_key(store, door).public_key())


def drop_former_key(store: Store, door: Door) -> None:
    with store.writing():
        store.db.execute("UPDATE doors SET former_key = NULL WHERE id = ?", (door.id,))
        audit.record(store, "rekey", door=door.name)


def ssh_key(store: Store, door: Door) -> Ed25519PrivateKey:
    """Derived, so that a backup holds it and `rekey` replaces it."""
    seed = hmac.digest(signing_key(store, door).private_bytes_raw(), b"palmgate ssh", "sha256")
    return Ed25519PrivateKey.from_private_bytes(seed)


def public_ssh_key(store: Store, door: Door) -> str:
    key = ssh_key(store, door).public_key()
    return key.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


def time_zone(store: Store) -> ZoneInfo:
    """At first this computer's. It then stays, wherever the computer travels."""
    if zone := chosen_zone(store):
        return zone
    try:
        return set_time_zone(store, tzlocal.get_localzone_name() or "")
    except (LookupError, SiteError):
        raise ConflictError("set the site's time zone first", Remedy.SET_TIME_ZONE) from None


def chosen_zone(store: Store) -> ZoneInfo | None:
    """None, which to `datetime` means this computer's, until a door has needed one."""
    row = store.db.execute("SELECT value FROM settings WHERE name = 'time_zone'").fetchone()
    return ZoneInfo(row[0]) if row else None


def local_time(store: Store, when: datetime | str) -> str:
    """A time as people at the site read it. Text is taken as ISO 8601, as the site stores it."""
    when = datetime.fromisoformat(when) if isinstance(when, str) else when
    return f"{when.astimezone(chosen_zone(store)):%Y-%m-%d %H:%M}"


def set_time_zone(store: Store, name: str) -> ZoneInfo:
    zone = parse_zone(name)
    store.db.execute("INSERT OR REPLACE INTO settings VALUES ('time_zone', ?)", (zone.key,))
    return zone


def parse_zone(name: str) -> ZoneInfo:
    zones = {zone.lower(): zone for zone in available_timezones() - {"localtime"}}
    if not (zone := zones.get(name.strip().lower())):
        close = difflib.get_close_matches(name.lower(), zones, n=1, cutoff=0.5)
        example = zones[close[0]] if close else "Europe/Berlin"
        raise InvalidError(f"{name} is not a time zone: give a name such as {example}")
    return ZoneInfo(zone)
