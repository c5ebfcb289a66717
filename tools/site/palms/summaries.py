"""A cache of each palm's Karcher mean and sketches: all that is needed to shortlist it."""

import math
from dataclasses import dataclass, field

import numpy as np

from device.pipeline.arrays import Words
from device.pipeline.lines.curve import LINES_SHAPE, Lines
from device.pipeline.match.gallery import MAX_TEMPLATES, Palm, spread
from device.pipeline.shortlist.sketch import WORDS
from tools.common.errors import Remedy, SiteError
from tools.common.progress import Feedback
from tools.site.db.salvage import despite_corruption
from tools.site.db.store import Store
from tools.site.palms import cached, frames, templates
from tools.site.palms.cached import STATES, State
from tools.site.palms.checksums import checksum
from tools.site.people import people

MEAN_VALUES = math.prod(LINES_SHAPE)


class GoneError(SiteError):
    """The palm has been removed, or has lost its templates, since it was summarised."""


@dataclass(frozen=True, slots=True, eq=False)
class Summary:
    id: int
    person: int
    sketches: Words
    lines: Lines
    store: Store = field(repr=False)

    def open(self) -> Palm:
        if not (usable := templates.of_palm(self.store, self.id)):
            forget(self.store, self.id)
            raise GoneError("a palm was removed by another command meanwhile: run this again")
        return Palm(self.id, self.person, tuple(spread(usable, MAX_TEMPLATES)), self.lines)


def load(store: Store, palm: int, state: State, feedback: Feedback) -> Summary | None:
    summary = _cached(store, palm, state) or make(store, palm)
    if not summary and (owner := people.get(store, state.person)):
        why = "this version finds no palm in its frames. They are kept"
        if {one.id for one in frames.damaged(store)} & set(frames.frame_ids(store, palm)):
            why = "its stored images are damaged"
        feedback.note(
            f"A palm of {owner} cannot be recognised: {why}; enrol that hand again",
            Remedy.CHOOSE_PALM,
        )
    return summary


def _cached(store: Store, palm: int, state: State) -> Summary | None:
    if not (data := cached.summary(store, palm, state, templates.RECIPE)):
        return None
    lines = np.frombuffer(data, "<f4", MEAN_VALUES).reshape(LINES_SHAPE)
    sketches = np.frombuffer(data, "<u8", offset=lines.nbytes).reshape(-1, WORDS)
    return Summary(palm, state.person, sketches.copy(), lines.copy(), store)


def make(store: Store, palm: int) -> Summary | None:
    """None if the palm is gone, or this recipe finds it in none of its frames."""
    # The state is read first: if the palm changes meanwhile, what is stored will be seen as stale.
    state = State(*store.db.execute(f"{STATES} WHERE palm = ?", (palm,)).fetchone()[1:])
    if not (usable := templates.of_palm(store, palm)):
        return None
    whole = Palm(palm, state.person, tuple(spread(usable, MAX_TEMPLATES)))
    data = whole.lines.astype("<f4").tobytes() + whole.sketches.astype("<u8").tobytes()
    row = templates.RECIPE, state.frames, state.newest, checksum(templates.RECIPE, data), data
    with despite_corruption():
        store.db.execute(
            "INSERT OR REPLACE INTO summaries SELECT id, ?, ?, ?, ?, ? FROM palms WHERE id = ?",
            (*row, palm),
        )
    return Summary(palm, state.person, whole.sketches, whole.lines, store)


def forget(store: Store, palm: int) -> None:
    with despite_corruption():
        store.db.execute("DELETE FROM summaries WHERE palm = ?", (palm,))
