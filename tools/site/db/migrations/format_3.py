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
    # A cache with no checksum is not trusted, and is made again from the frames.
    "ALTER TABLE templates ADD COLUMN checksum INTEGER",
    "ALTER TABLE model ADD COLUMN checksum INTEGER",
    # `frame` is no foreign key, since the frame's own row may be beyond reading.
    """CREATE TABLE damaged_frames (
        frame INTEGER PRIMARY KEY,
        palm INTEGER NOT NULL REFERENCES palms ON DELETE CASCADE,
        source TEXT
    )""",
    # Events that a repair deleted. Their log's chain still counts them.
    "CREATE TABLE lost_events (log INTEGER, seq INTEGER, digest TEXT, UNIQUE (log, seq, digest))",
    # The id of a record that was merged into another. Events and audit entries go on naming it.
    """CREATE TABLE merged (
        person INTEGER PRIMARY KEY,
        kept INTEGER NOT NULL REFERENCES people ON DELETE CASCADE
    )""",
    # Those whose record was made by their enrolment, and not imported or added before it.
    "CREATE TABLE unlisted (person INTEGER PRIMARY KEY REFERENCES people ON DELETE CASCADE)",
    """INSERT INTO unlisted SELECT id FROM people WHERE EXISTS (
        SELECT 1 FROM audit WHERE person = people.id AND action = 'enroll'
        AND strftime('%s', at) - strftime('%s', enrolled_at) <= 3
    )""",
    # An import takes away only the groups that an import gave. Of the earlier ones, those count as
    # given by hand that the audit trail first lists after the last import.
    "ALTER TABLE memberships ADD COLUMN imported INTEGER NOT NULL DEFAULT 0",
    """UPDATE memberships SET imported = coalesce((
        SELECT min(audit.id) FROM audit, json_each(details, '$.groups') AS listed
        WHERE audit.person = memberships.person AND action = 'people groups'
        AND listed.value = (SELECT name FROM groups WHERE groups.id = memberships.group_id)
    ), 0) <= (SELECT coalesce(max(id), 0) FROM audit WHERE action = 'people import')""",
    # What the operator said a column or a status means.
    """CREATE TABLE import_answers (
        topic TEXT NOT NULL,
        subject TEXT NOT NULL,
        answer TEXT NOT NULL,
        PRIMARY KEY (topic, subject)
    ) WITHOUT ROWID""",
    # Rows that were said to be about someone other than this person.
    """CREATE TABLE import_others (
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        mark BLOB NOT NULL,
        PRIMARY KEY (person, mark)
    ) WITHOUT ROWID""",
    # Those added by hand. A country's calendar is in `settings`.
    "CREATE TABLE holidays (day TEXT PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TABLE door_rules (
        door INTEGER PRIMARY KEY REFERENCES doors ON DELETE CASCADE,
        rules TEXT NOT NULL
    )""",
    """CREATE TABLE pins (
        person INTEGER PRIMARY KEY REFERENCES people ON DELETE CASCADE,
        digits INTEGER NOT NULL,
        verifier TEXT NOT NULL UNIQUE
    )""",
    """CREATE TABLE unlock_times (
        person INTEGER PRIMARY KEY REFERENCES people ON DELETE CASCADE,
        seconds INTEGER NOT NULL
    )""",
    # `cut_short`: the end was brought forward, so a door may hold a later one.
    """CREATE TABLE visitors (
        person INTEGER PRIMARY KEY REFERENCES people ON DELETE CASCADE,
        cut_short INTEGER NOT NULL DEFAULT 0
    )""",
    """CREATE TABLE visitor_doors (
        person INTEGER NOT NULL REFERENCES visitors ON DELETE CASCADE,
        door INTEGER NOT NULL REFERENCES doors ON DELETE CASCADE,
        PRIMARY KEY (person, door)
    ) WITHOUT ROWID""",
)
