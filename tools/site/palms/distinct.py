"""The frames that a search has found to resemble nobody else, which `train` need not repeat."""

from collections.abc import Iterable

from device.pipeline.recipe import RECIPE
from tools.site.db.salvage import despite_corruption
from tools.site.db.store import Store


def record(store: Store, frames: Iterable[int]) -> None:
    insert = "INSERT OR REPLACE INTO distinct_frames SELECT id, ? FROM frames WHERE id = ?"
    store.db.executemany(insert, ((RECIPE, frame) for frame in frames))


def frames(store: Store) -> set[int]:
    select = "SELECT frame FROM distinct_frames WHERE recipe = ?"
    with despite_corruption():
        return {frame for (frame,) in store.db.execute(select, (RECIPE,))}
    return set()
