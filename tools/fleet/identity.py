"""What a site is to its doors: a signing key and a time zone. Each is set when first needed."""

import difflib
from zoneinfo import ZoneInfo, available_timezones

import tzlocal
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tools.site.errors import SiteError
from tools.site.store import Store


def signing_key(store: Store) -> Ed25519PrivateKey:
    with store.writing():
        fresh = Ed25519PrivateKey.generate().private_bytes_raw()
        store.db.execute("INSERT OR IGNORE INTO settings VALUES ('signing_key', ?)", (fresh,))
        (key,) = store.db.execute(
            "SELECT value FROM settings WHERE name = 'signing_key'"
        ).fetchone()
    return Ed25519PrivateKey.from_private_bytes(key)


def time_zone(store: Store) -> ZoneInfo:
    """At first this computer's. It then stays, wherever the computer travels."""
    row = store.db.execute("SELECT value FROM settings WHERE name = 'time_zone'").fetchone()
    if row:
        return ZoneInfo(row[0])
    try:
        return set_time_zone(store, tzlocal.get_localzone_name() or "")
    except (LookupError, SiteError):
        raise SiteError("set the site's time zone first: `palmgate door time-zone ZONE`") from None


def set_time_zone(store: Store, name: str) -> ZoneInfo:
    zones = {zone.lower(): zone for zone in available_timezones() - {"localtime"}}
    if not (zone := zones.get(name.strip().lower())):
        close = difflib.get_close_matches(name.lower(), zones, n=1, cutoff=0.5)
        example = zones[close[0]] if close else "Europe/Berlin"
        raise SiteError(f"{name} is not a time zone: give a name such as {example}")
    store.db.execute("INSERT OR REPLACE INTO settings VALUES ('time_zone', ?)", (zone,))
    return ZoneInfo(zone)
