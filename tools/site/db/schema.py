"""The site's database format, as the steps that build it.

To change the format, append a step from `migrations`. Never edit one that has been released.
A step reads no events or frames: a revocation would wait for it, and a broken page would stop it.
"""

import sqlite3

from tools.common.errors import ConflictError
from tools.site.db.migrations import format_1, format_2, format_3, format_4, format_5

APPLICATION_ID = int.from_bytes(b"Palm")

STEPS: list[tuple[str, ...]] = [
    step.STATEMENTS for step in (format_1, format_2, format_3, format_4, format_5)
]


def version_of(db: sqlite3.Connection) -> int:
    """The format version, or 0 for an empty file. Refuses what this release cannot read."""
    application, version, tables = db.execute(
        """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
        FROM pragma_application_id, pragma_user_version"""
    ).fetchone()
    if application != APPLICATION_ID and (application or version or tables):
        raise ConflictError("the site's database belongs to another program")
    if version > len(STEPS):
        raise ConflictError(
            f"the site has format {version}, from a newer Palmgate; this one reads up to "
            f"{len(STEPS)}: upgrade Palmgate"
        )
    return int(version)


def migrate(db: sqlite3.Connection) -> None:
    """Bring the database up to date. Call it inside a write transaction."""
    for step in STEPS[version_of(db) :]:
        for statement in step:
            db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {len(STEPS)}")
