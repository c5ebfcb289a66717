"""Reading the cached templates and summaries as bytes, without a second to load the recogniser."""

from collections.abc import Iterable
from typing import NamedTuple

from device.formats.galleries.manifest import MEAN_BYTES, SKETCH_BYTES
from device.formats.galleries.writing import PackedPalm
from device.pipeline.recipe import RECIPE
from tools.site.db.salvage import despite_corruption
from tools.site.db.store import Store
from tools.site.palms.checksums import checksum
from tools.site.palms.frames import frame_ids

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


def summary(store: Store, palm: int, state: State, recipe: int) -> bytes | None:
    """None if it is missing, damaged, or of other frames or another recipe."""
    row = None
    with despite_corruption():
        row = store.db.execute(
            """SELECT checksum, data FROM summaries
            WHERE palm = ? AND recipe = ? AND frames = ? AND newest = ?""",
            (palm, recipe, state.frames, state.newest),
        ).fetchone()
    return row[1] if row and row[0] == checksum(recipe, row[1]) else None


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


def packed(store: Store, palm: int, state: State) -> PackedPalm | None:
    """None unless all of it is cached, and its summary is of every one of its templates."""
    data, frames = summary(store, palm, state, RECIPE), frame_ids(store, palm)
    found = templates(store, frames, RECIPE)
    usable = [template for template in found.values() if template]
    if not data or len(found) < len(frames) or len(data) != MEAN_BYTES + SKETCH_BYTES * len(usable):
        return None
    return PackedPalm(palm, state.person, data[:MEAN_BYTES], data[MEAN_BYTES:], usable)
