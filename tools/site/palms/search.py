"""Searching a site: its palms' summaries in memory, kept in step with the database."""

from dataclasses import dataclass

from device.models.load import load_extractor
from device.pipeline.extractor import Sample
from device.pipeline.match.decision import Decision
from device.pipeline.match.gallery import Gallery
from device.pipeline.match.recogniser import Recogniser
from device.pipeline.retry import Reason, RetryError
from tools.common.errors import Remedy
from tools.common.progress import Feedback
from tools.site.db.store import Store
from tools.site.palms import frames, summaries
from tools.site.palms.cached import State, states
from tools.site.palms.model import load_model
from tools.site.palms.summaries import GoneError, Summary
from tools.site.people import people
from tools.site.people.people import Person


@dataclass(frozen=True)
class Answer:
    matched: bool
    candidate: Person | None  # the best-ranked person, matched or not
    score: float | None
    revoked: bool = False  # it would have matched, but the candidate is revoked


def is_unknown_back(sample: Sample, decision: Decision | None) -> bool:
    """A match overrules the locator, so that its mistake can never turn a member away."""
    return sample.crop.shown.is_back and not (decision and decision.passing)


class Search:
    """Revoked people stay in the search, so that their palm is never taken for someone else's."""

    def __init__(self, store: Store, feedback: Feedback) -> None:
        self.store = store
        self.feedback = feedback
        self.extractor = load_extractor()
        self.recogniser = Recogniser(load_model(store, feedback))
        self.palms: dict[int, Summary] = {}
        self._gallery = Gallery([])
        self._loaded: dict[int, State] = {}
        self._writes: tuple[int, int] | None = None
        self._reported: set[int] = set()  # damaged frames
        self.refresh()

    def refresh(self) -> None:
        """Take in what has changed since the last call, by this command or by another."""
        db = self.store.db
        writes = db.execute("PRAGMA data_version").fetchone()[0], db.total_changes
        if writes == self._writes:
            return
        stored = states(self.store)
        changed = [palm for palm, state in stored.items() if self._loaded.get(palm) != state]
        for palm in self.palms.keys() - stored.keys() | self.palms.keys() & changed:
            del self.palms[palm]
            self._gallery.drop(palm)
        found = summaries.from_cache(self.store, {palm: stored[palm] for palm in changed})
        missing = [palm for palm in changed if palm not in found]
        for palm in missing if self._loaded else self.feedback.track(missing, "Preparing palms"):
            if summary := summaries.load(self.store, palm, stored[palm], self.feedback):
                found[palm] = summary
        if self.palms:
            for summary in found.values():
                self._gallery.put(summary)
        else:
            self._gallery = Gallery(found.values())
        self.palms |= found
        self._loaded, self._writes = stored, writes
        for frame in frames.damaged(self.store):
            if frame.id not in self._reported:
                self._reported.add(frame.id)
                self.feedback.note(f"{frame}, and set aside", Remedy.REPAIR)

    def decide(self, sample: Sample, *, every_rival: bool = False) -> Decision:
        try:
            return self.recogniser.identify(sample, self._gallery, every_rival=every_rival)
        except GoneError:
            self._loaded, self._writes = {}, None
            self.refresh()
            return self.decide(sample, every_rival=every_rival)

    def identify(self, sample: Sample) -> Answer:
        """Raises RetryError for the back of a hand."""
        if is_unknown_back(sample, decision := self.decide(sample)):
            raise RetryError(Reason.BACK)
        # Read after the search: someone revoked or erased a moment ago must not match.
        person = people.get(self.store, decision.best.palm.person) if decision.best else None
        if decision.matched and person:
            return Answer(not person.revoked, person, decision.score, person.revoked)
        return Answer(False, person, decision.score)

    def owners(self, decision: Decision) -> list[Person]:
        """Everyone, revoked or not, as whom the palm has passed."""
        ids = dict.fromkeys(rival.palm.person for rival in decision.passing)
        return [person for id in ids if (person := people.get(self.store, id))]
