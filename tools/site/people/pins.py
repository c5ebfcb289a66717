"""PINs, which the site draws and keeps only as verifiers.

A PIN alone names its owner, so a guess may hit anyone's. A guess has one length, and no length is
allowed to fill beyond one in 10,000: there are 100 PINs of six digits, 1,000 of seven, and so on.
Nobody's PIN has to change as the site grows.
"""

import secrets
from itertools import count

from device.formats.rules import pin_verifier
from tools.site.db.store import Store
from tools.site.privacy import audit

FEWEST_DIGITS = 6
GUESSES = 10_000  # at most one in this many succeeds


def draw(store: Store, person: int) -> str:
    """Give them a new PIN, in place of any that they had. It cannot be read back."""
    with store.writing():
        store.db.execute(
            "INSERT OR IGNORE INTO settings VALUES ('pin_salt', ?)", (secrets.token_hex(16),)
        )
        taken = dict(store.db.execute("SELECT digits, count(*) FROM pins GROUP BY digits"))
        digits = next(n for n in count(FEWEST_DIGITS) if taken.get(n, 0) < 10**n // GUESSES)
        while True:
            pin = f"{secrets.randbelow(10**digits):0{digits}}"
            verifier = pin_verifier(salt(store), pin)
            held = store.db.execute("SELECT 1 FROM pins WHERE verifier = ?", (verifier,))
            if not held.fetchone():
                break
        store.db.execute("INSERT OR REPLACE INTO pins VALUES (?, ?, ?)", (person, digits, verifier))
        audit.record(store, "people pin", person=person, change="drawn")
    return pin


def remove(store: Store, person: int) -> bool:
    """Returns whether they had one."""
    with store.writing():
        if had := store.db.execute("DELETE FROM pins WHERE person = ?", (person,)).rowcount > 0:
            audit.record(store, "people pin", person=person, change="removed")
    return had


def has_pin(store: Store, person: int) -> bool:
    return bool(store.db.execute("SELECT 1 FROM pins WHERE person = ?", (person,)).fetchone())


def verifiers(store: Store) -> dict[int, str]:
    return dict(store.db.execute("SELECT person, verifier FROM pins"))


def salt(store: Store) -> str:
    """One for the site, since a door must find a PIN's owner from the PIN alone."""
    row = store.db.execute("SELECT value FROM settings WHERE name = 'pin_salt'").fetchone()
    return str(row[0]) if row else ""
