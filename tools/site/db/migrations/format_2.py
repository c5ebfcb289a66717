"""From format 1 to 2: addresses, groups, the audit trail, revocations, logs and summaries."""

EVERYONE = 0  # the id of the group that holds every person, without rows in `memberships`

STATEMENTS = (
    "ALTER TABLE doors ADD COLUMN address TEXT",
    "ALTER TABLE doors ADD COLUMN config TEXT",
    "ALTER TABLE doors ADD COLUMN former_key BLOB",
    "ALTER TABLE people ADD COLUMN staff_number TEXT",
    "CREATE UNIQUE INDEX people_by_staff_number ON people (ltrim(lower(staff_number), '0'))",
    "ALTER TABLE people ADD COLUMN consent TEXT",
    # `folded` is the name without regard to letter case, in any script.
    """CREATE TABLE groups (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        folded TEXT NOT NULL UNIQUE,
        hours TEXT NOT NULL
    )""",
    f"INSERT INTO groups VALUES ({EVERYONE}, 'everyone', 'everyone', 'null')",
    """CREATE TABLE memberships (
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        group_id INTEGER NOT NULL REFERENCES groups ON DELETE CASCADE,
        PRIMARY KEY (person, group_id)
    ) WITHOUT ROWID""",
    """CREATE TABLE door_groups (
        door INTEGER NOT NULL REFERENCES doors ON DELETE CASCADE,
        group_id INTEGER NOT NULL REFERENCES groups ON DELETE CASCADE,
        PRIMARY KEY (door, group_id)
    ) WITHOUT ROWID""",
    f"INSERT INTO door_groups SELECT id, {EVERYONE} FROM doors",
    # A site with groups tells its people apart, so there a new door starts by admitting nobody.
    f"""CREATE TRIGGER new_door AFTER INSERT ON doors
    WHEN NOT EXISTS (SELECT 1 FROM groups WHERE id != {EVERYONE})
    BEGIN INSERT INTO door_groups VALUES (new.id, {EVERYONE}); END""",
    """CREATE TABLE audit (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at TEXT NOT NULL,
        operator TEXT NOT NULL,
        action TEXT NOT NULL,
        person INTEGER,
        door TEXT,
        details TEXT NOT NULL
    )""",
    "CREATE INDEX audit_by_person ON audit (person)",
    """CREATE TABLE copies (
        id INTEGER PRIMARY KEY,
        at TEXT NOT NULL,
        kind TEXT NOT NULL,
        place TEXT NOT NULL,
        person INTEGER REFERENCES people ON DELETE CASCADE
    )""",
    """INSERT INTO copies (at, kind, place) SELECT gallery_at, 'gallery file', 'made for ' || name
        FROM doors WHERE gallery_at IS NOT NULL""",
    """CREATE TABLE erased (
        person INTEGER PRIMARY KEY,
        name_mark BLOB,
        staff_mark BLOB
    )""",
    "CREATE INDEX erased_by_name ON erased (name_mark)",
    "CREATE INDEX erased_by_staff_number ON erased (staff_mark)",
    """CREATE TABLE revocations (
        person INTEGER NOT NULL,
        token INTEGER NOT NULL,
        undone INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (person, token)
    ) WITHOUT ROWID""",
    # The time is the token, so that two copies of one site name the revocation alike.
    """INSERT INTO revocations (person, token)
        SELECT id, CAST(strftime('%s', revoked_at) AS INTEGER)
        FROM people WHERE revoked_at IS NOT NULL""",
    # The galleries made here. A row with no digest stands for all up to its number.
    """CREATE TABLE editions (
        door INTEGER NOT NULL REFERENCES doors ON DELETE CASCADE,
        number INTEGER NOT NULL,
        digest TEXT,
        UNIQUE (door, number, digest)
    )""",
    "INSERT INTO editions SELECT id, gallery, NULL FROM doors WHERE gallery > 0",
    # The last gallery that held a person, until the door is seen to have a later one.
    """CREATE TABLE carried (
        door INTEGER NOT NULL REFERENCES doors ON DELETE CASCADE,
        person INTEGER NOT NULL,
        number INTEGER NOT NULL,
        PRIMARY KEY (door, person)
    ) WITHOUT ROWID""",
    "INSERT INTO carried SELECT doors.id, people.id, gallery FROM doors, people WHERE gallery > 0",
    """CREATE TABLE sightings (
        door INTEGER PRIMARY KEY REFERENCES doors ON DELETE CASCADE,
        at TEXT NOT NULL,
        status TEXT NOT NULL,
        revocations BLOB NOT NULL,
        highest INTEGER NOT NULL
    )""",
    # One for each reader that a door has had. It outlives the door, under its last name.
    """CREATE TABLE logs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        reader TEXT NOT NULL UNIQUE,
        door INTEGER REFERENCES doors ON DELETE SET NULL,
        name TEXT NOT NULL,
        last_seq INTEGER NOT NULL DEFAULT 0,
        last_hash TEXT NOT NULL DEFAULT '',
        purged_seq INTEGER NOT NULL DEFAULT 0,
        chain TEXT NOT NULL DEFAULT '[]'
    )""",
    # `latest` is the latest that it can have happened, whatever the door's clock said.
    """CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        log INTEGER NOT NULL REFERENCES logs,
        seq INTEGER NOT NULL,
        digest TEXT NOT NULL,
        time REAL NOT NULL,
        latest REAL NOT NULL,
        kind TEXT NOT NULL,
        person TEXT,
        line TEXT NOT NULL,
        UNIQUE (log, seq, digest)
    )""",
    "CREATE INDEX events_by_time ON events (time)",
    # A door goes on naming someone in events that have not been pulled yet.
    "CREATE TABLE forgotten (person TEXT PRIMARY KEY)",
    """CREATE TABLE summaries (
        palm INTEGER PRIMARY KEY REFERENCES palms ON DELETE CASCADE,
        recipe INTEGER NOT NULL,
        frames INTEGER NOT NULL,
        newest INTEGER NOT NULL,
        checksum INTEGER NOT NULL,
        data BLOB NOT NULL
    )""",
)
