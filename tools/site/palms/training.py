"""Adapting the model to a site. Other commands carry on meanwhile."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from device.models.load import load_extractor
from device.pipeline.locate.crop import Crop
from device.pipeline.match.gallery import MAX_TEMPLATES, spread
from device.pipeline.retry import RetryError
from tools.common.errors import ConflictError
from tools.common.progress import Feedback
from tools.site.db.salvage import despite_corruption
from tools.site.db.store import Store
from tools.site.palms import distinct, frames
from tools.site.palms.model import save_model
from tools.site.palms.search import Search
from tools.site.people import people
from tools.site.people.people import Person
from tools.site.privacy import audit
from tools.training.adapt import Outcome, adapt
from tools.training.duplicates import SitePalm, probes


@dataclass(frozen=True)
class StoredCrops(Sequence[Crop]):
    """Cut from their frames when they are asked for. One that has gone meanwhile is passed over."""

    store: Store
    palm: int
    frames: list[int]

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return StoredCrops(self.store, self.palm, self.frames[index])
        return next(iter(StoredCrops(self.store, self.palm, [self.frames[index]])))

    def __iter__(self) -> Iterator[Crop]:
        for frame in self.frames:
            if stored := frames.load_frame(self.store, self.palm, frame):
                with suppress(RetryError):
                    yield load_extractor().crop(stored.pixels, cropped=stored.cropped)


@dataclass(frozen=True)
class Training:
    summary: str
    duplicates: list[tuple[str, str]]  # pairs of palms that seem to be one, in words


def train(store: Store, feedback: Feedback) -> Training:
    search = Search(store, feedback)
    records = [
        (person, palm)
        for person in people.everyone(store)
        for palm in frames.palms_of(store, person.id)
        if palm.id in search.palms
    ]
    select = "SELECT frame FROM templates WHERE data IS NOT NULL"
    usable, palms = {frame for (frame,) in store.db.execute(select)}, []
    searched, probed = distinct.frames(store), {}
    for _, palm in records:
        own = [frame.id for frame in palm.frames if frame.id in usable and not frame.damaged]
        chosen = spread(own, 2 * MAX_TEMPLATES)  # a full palm, and as many to probe it
        probed[palm.id], crops = probes(chosen), StoredCrops(store, palm.id, chosen)
        palms.append(SitePalm(search.palms[palm.id], crops, searched >= set(probed[palm.id])))
    with feedback.progress("Training") as advance:
        outcome = adapt(palms, search.recogniser.model.calibration, advance)
    with despite_corruption(), store.writing():
        distinct.record(store, (one for id in outcome.duplicates.distinct for one in probed[id]))
    _keep(store, outcome, {person for person, _ in records})
    label = {palm.id: f"palm {palm.number} of {person}" for person, palm in records}
    return Training(outcome.summary, [(label[a], label[b]) for a, b in outcome.duplicates.pairs])


def _keep(store: Store, outcome: Outcome, trained_on: set[Person]) -> None:
    with store.writing():
        if outcome.model and not all(people.get(store, person.id) for person in trained_on):
            raise ConflictError(
                "someone was erased during training, so its result was dropped: rerun"
            )
        save_model(store, outcome.model)
        adapted, suspects = bool(outcome.model), len(outcome.duplicates.pairs)
        audit.record(store, "train", people=len(trained_on), adapted=adapted, duplicates=suspects)
