"""From format 2 to 3."""

STATEMENTS = (
    # Which copy of the site heard it from the door, and the last gallery made before it asked.
    "ALTER TABLE sightings ADD COLUMN mark BLOB",
    "ALTER TABLE sightings ADD COLUMN asked INTEGER NOT NULL DEFAULT 0",
    # A lockdown that the door has not confirmed.
    """CREATE TABLE missed_lockdowns (
        door INTEGER PRIMARY KEY REFERENCES doors ON DELETE CASCADE,
        at TEXT NOT NULL
    )""",
    # A run of a door's galleries that held a person's palms.
    """CREATE TABLE gallery_members (
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        door INTEGER NOT NULL REFERENCES doors ON DELETE CASCADE,
        first INTEGER NOT NULL,
        dropped INTEGER,
        PRIMARY KEY (person, door, first)
    ) WITHOUT ROWID""",
)
