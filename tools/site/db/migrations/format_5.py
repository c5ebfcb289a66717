"""From format 4 to 5."""

STATEMENTS = (
    # A cache: the frames that were searched for under this recipe, and resembled nobody else.
    """CREATE TABLE distinct_frames (
        frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
        recipe INTEGER NOT NULL
    )""",
)
