"""The first format: people, palms, terms and doors."""

STATEMENTS = (
    """CREATE TABLE people (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL,
        enrolled_at TEXT NOT NULL,
        revoked_at TEXT
    )""",
    "CREATE INDEX people_by_name ON people (name)",
    """CREATE TABLE palms (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        number INTEGER NOT NULL CHECK (number IN (1, 2)),
        UNIQUE (person, number)
    )""",
    """CREATE TABLE frames (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        palm INTEGER NOT NULL REFERENCES palms ON DELETE CASCADE,
        digest BLOB NOT NULL,
        source TEXT NOT NULL,
        added_at TEXT NOT NULL,
        cropped INTEGER NOT NULL,
        png BLOB NOT NULL,
        UNIQUE (palm, digest)
    )""",
    """CREATE TABLE templates (
        frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
        recipe INTEGER NOT NULL,
        data BLOB
    )""",
    """CREATE TABLE model (
        id INTEGER PRIMARY KEY CHECK (id = 1),
        recipe INTEGER NOT NULL,
        trained_at TEXT NOT NULL,
        calibration TEXT NOT NULL,
        forest BLOB
    )""",
    """CREATE TABLE terms (
        person INTEGER PRIMARY KEY REFERENCES people ON DELETE CASCADE,
        card INTEGER UNIQUE,
        first_day TEXT,
        last_day TEXT,
        hours TEXT NOT NULL
    )""",
    """CREATE TABLE doors (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        key TEXT NOT NULL UNIQUE,
        paired_at TEXT NOT NULL,
        gallery INTEGER NOT NULL DEFAULT 0,
        gallery_at TEXT
    )""",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL)",
)
