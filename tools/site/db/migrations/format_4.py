"""From format 3 to 4."""

STATEMENTS = (
    # `password` is an argon2 hash. Until one is set, `link` is the SHA-256 of a one-time secret.
    """CREATE TABLE accounts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        folded TEXT NOT NULL UNIQUE,
        role TEXT NOT NULL,
        added_at TEXT NOT NULL,
        password TEXT,
        link BLOB,
        link_expires TEXT
    )""",
    """CREATE TABLE tokens (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        folded TEXT NOT NULL UNIQUE,
        role TEXT NOT NULL,
        added_at TEXT NOT NULL,
        digest BLOB NOT NULL UNIQUE
    )""",
    # `left_out` lists the kinds of alert that it does not want.
    """CREATE TABLE alert_targets (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        address TEXT NOT NULL,
        service TEXT NOT NULL,
        left_out TEXT NOT NULL,
        names INTEGER NOT NULL,
        added_at REAL NOT NULL,
        failure TEXT
    )""",
    # Its cause has ended at `ended_at`, and that has been announced at `cleared_at`.
    """CREATE TABLE alerts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        door INTEGER REFERENCES doors ON DELETE CASCADE,
        kind TEXT NOT NULL,
        event INTEGER,
        began_at REAL NOT NULL,
        ended_at REAL,
        cleared_at REAL,
        times INTEGER NOT NULL DEFAULT 1
    )""",
    "CREATE INDEX alerts_by_state ON alerts (cleared_at, door, kind)",
    """CREATE TABLE alert_outbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        target INTEGER NOT NULL REFERENCES alert_targets ON DELETE CASCADE,
        alert INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
        cleared INTEGER NOT NULL
    )""",
)
