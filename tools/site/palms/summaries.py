"""A cache of each palm's Karcher mean and sketches: all that is needed to shortlist it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from device.pipeline.arrays import Words
from device.pipeline.lines.curve import LINES_SHAPE
from device.pipeline.match.gallery import MAX_TEMPLATES, Palm, spread
from device.pipeline.shortlist.sketch import WORDS
from tools.common.collector import no_collection
from tools.common.errors import Remedy, SiteError
from tools.common.progress import Feedback
from tools.site.db.salvage import despite_corruption
from tools.site.db.store import Store
from tools.site.palms import cached, frames, templates
from tools.site.palms.cached import STATES, State
from tools.site.palms.checksums import checksum
from tools.site.people import people

LINE_TYPE, WORD_TYPE = np.dtype("<f4"), np.dtype("<u8")
MEAN_BYTES = math.prod(LINES_SHAPE) * LINE_TYPE.itemsize


class GoneError(SiteError):
    """The palm has been removed, or has lost its templates, since it was summarised."""


@dataclass(frozen=True, slots=True, eq=False)
class Summary:
    id: int
    person: int
    data: bytes = field(repr=False)  # the mean lines, and then the sketches
    store: Store = field(repr=False)

    @property
    def sketches(self) -> Words:
        return np.frombuffer(self.data, WORD_TYPE, offset=MEAN_BYTES).reshape(-1, WORDS)

    def open(self) -> Palm:
        if not (usable := templates.of_palm(self.store, self.id)):
            forget(self.store, self.id)
            raise GoneError("a palm was removed by another command meanwhile: run this again")
        mean = np.ndarray(LINES_SHAPE, LINE_TYPE, self.data).copy()
        return Palm(self.id, self.person, tuple(spread(usable, MAX_TEMPLATES)), mean)


def load(store: Store, palm: int, state: State, feedback: Feedback) -> Summary | None:
    summary = from_cache(store, {palm: state}).get(palm) or make(store, palm)
    if not summary and (owner := people.get(store, state.person)):
        why = "this version finds no palm in its frames. They are kept"
        if {one.id for one in frames.damaged(store)} & set(frames.frame_ids(store, palm)):
            why = "its stored images are damaged"
        feedback.note(
            f"A palm of {owner} cannot be recognised: {why}; enrol that hand again",
            Remedy.CHOOSE_PALM,
        )
    return summary


@no_collection()
def from_cache(store: Store, wanted: Mapping[int, State]) -> dict[int, Summary]:
    """Those that are whole and current, in one query."""
    found = cached.summaries(store, wanted, templates.RECIPE)
    return {palm: Summary(palm, wanted[palm].person, data, store) for palm, data in found.items()}


def make(store: Store, palm: int) -> Summary | None:
    """None if the palm is gone, or this recipe finds it in none of its frames."""
    # The state is read first: if the palm changes meanwhile, what is stored will be seen as stale.
    state = State(*store.db.execute(f"{STATES} WHERE palm = ?", (palm,)).fetchone()[1:])
    if not (usable := templates.of_palm(store, palm)):
        return None
    whole = Palm(palm, state.person, tuple(spread(usable, MAX_TEMPLATES)))
    data = whole.lines.astype(LINE_TYPE).tobytes() + whole.sketches.astype(WORD_TYPE).tobytes()
    row = templates.RECIPE, state.frames, state.newest, checksum(templates.RECIPE, data), data
    with despite_corruption():
        store.db.execute(
            "INSERT OR REPLACE INTO summaries SELECT id, ?, ?, ?, ?, ? FROM palms WHERE id = ?",
            (*row, palm),
        )
    return Summary(palm, state.person, data, store)


def forget(store: Store, palm: int) -> None:
    with despite_corruption():
        store.db.execute("DELETE FROM summaries WHERE palm = ?", (palm,))
