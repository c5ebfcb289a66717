"""Searching a site: its palms in memory, kept in step with the database."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from device.models.load import load_extractor
from device.pipeline.extractor import Sample
from device.pipeline.match.gallery import MAX_TEMPLATES, Gallery, Palm
from device.pipeline.match.recogniser import Recogniser
from tools.site import people, templates
from tools.site.feedback import Feedback
from tools.site.model import load_model
from tools.site.people import Person
from tools.site.store import Store

Item = TypeVar("Item")


@dataclass(frozen=True)
class Answer:
    matched: bool
    candidate: Person | None  # the best-ranked person, matched or not
    score: float | None
    revoked: bool = False  # it would have matched, but the candidate is revoked


class Search:
    """Revoked people stay in the search, so that their palm is never taken for someone else's."""

    def __init__(self, store: Store, feedback: Feedback) -> None:
        self.store = store
        self.feedback = feedback
        self.extractor = load_extractor()
        self.recogniser = Recogniser(load_model(store, feedback))
        self.palms: dict[int, Palm] = {}
        self._gallery = Gallery([])
        self._loaded: dict[int, tuple[int, int, int]] = {}
        self.refresh()

    def refresh(self) -> None:
        """Take in what has changed since the last call, by this command or by another."""
        # Frame ids are never reused, so their count and their highest tell a changed palm.
        rows = self.store.db.execute(
            """SELECT palm, person, count(*), max(frames.id)
            FROM palms JOIN frames ON palm = palms.id GROUP BY palm"""
        )
        stored = {palm: (person, count, newest) for palm, person, count, newest in rows}
        if self.palms.keys() - stored.keys():
            self.palms = {id: palm for id, palm in self.palms.items() if id in stored}
            self._gallery = Gallery(list(self.palms.values()))
        changed = [palm for palm, state in stored.items() if self._loaded.get(palm) != state]
        for palm in changed if self._loaded else self.feedback.track(changed, "Preparing palms"):
            self._load(palm, person=stored[palm][0])
        self._loaded = stored

    def identify(self, sample: Sample) -> Answer:
        decision = self.recogniser.identify(sample, self._gallery)
        # Read after the search: someone revoked or erased a moment ago must not match.
        person = people.get(self.store, decision.best.palm.person) if decision.best else None
        if decision.matched and person:
            return Answer(not person.revoked, person, decision.score, person.revoked)
        return Answer(False, person, decision.score)

    def owners(self, sample: Sample) -> list[Person]:
        """Everyone, revoked or not, under whom this palm is enrolled."""
        ids = dict.fromkeys(r.palm.person for r in self.recogniser.rivals(sample, self._gallery))
        return [person for id in ids if (person := people.get(self.store, id))]

    def _load(self, palm: int, person: int) -> None:
        if usable := templates.of_palm(self.store, palm, self.extractor):
            self.palms[palm] = Palm(palm, person, tuple(spread(usable, MAX_TEMPLATES)))
            self._gallery.put(self.palms[palm])
        elif owner := people.get(self.store, person):
            self.feedback.note(
                f"A palm of {owner} cannot be recognised: this version finds no palm in its "
                "frames. They are kept; enrol that hand again with --replace-palm."
            )


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most `most` items, evenly from the oldest to the newest, so that each sitting is heard."""
    if len(items) <= most:
        return list(items)
    return [items[round(step * (len(items) - 1) / (most - 1))] for step in range(most)]
