"""Reading the cached templates and summaries as bytes, without a second to load the recogniser."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tools.site.db.salvage import despite_corruption
from tools.site.db.store import Store
from tools.site.palms.checksums import checksum

STATES = "SELECT palm, person, count(*), max(frames.id) FROM palms JOIN frames ON palm = palms.id"


class State(NamedTuple):
    """Frame ids are never reused, so their count and their highest tell a changed palm."""

    person: int
    frames: int
    newest: int


def states(store: Store, owners: Iterable[int] | None = None) -> dict[int, State]:
    """Of every palm, or only of these people's."""
    where = "" if owners is None else f"WHERE person IN ({', '.join(f'{id:d}' for id in owners)})"
    rows = store.db.execute(f"{STATES} {where} GROUP BY palm")
    return {palm: State(*state) for palm, *state in rows}


def summaries(store: Store, wanted: Mapping[int, State], recipe: int) -> dict[int, bytes]:
    """By palm. Those are left out that are missing, damaged, or of other frames or another recipe.

    So are all that follow a broken page, which can still be asked for one by one.
    """
    select = """SELECT palm, frames, newest, checksum, data FROM summaries
        WHERE recipe = ? AND palm IN (SELECT value FROM json_each(?))"""
    found = {}
    with despite_corruption():
        for palm, frames, newest, stored, data in store.db.execute(
            select, (recipe, str([*wanted]))
        ):
            if wanted.get(palm, ())[1:] == (frames, newest) and stored == checksum(recipe, data):
                found[palm] = data
    return found


def templates(store: Store, frames: list[int], recipe: int) -> dict[int, bytes | None]:
    """By frame, those that are whole. None stands for a frame in which the recipe finds no palm."""
    select = "SELECT data, checksum FROM templates WHERE frame = ? AND recipe = ?"
    found = {}
    for frame in frames:
        with despite_corruption():
            row = store.db.execute(select, (frame, recipe)).fetchone()
            if row and row[1] == checksum(recipe, row[0]):
                found[frame] = row[0]
    return found
