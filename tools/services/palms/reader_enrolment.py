"""Enrolling someone at a reader: their consent, each hand, and a try."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

from device.capture.ambient import Spoiled
from device.formats.control import Message
from device.pipeline.locate.sides import Side, side_of
from device.pipeline.retry import Reason, RetryError
from tools.common.errors import ConflictError, RefusedError, Remedy, about
from tools.common.names import show_id
from tools.fleet import reader_enrolment as reader
from tools.fleet.push import push
from tools.fleet.reader_enrolment import SHOWINGS
from tools.fleet.rounds import Outcome
from tools.fleet.states import SyncState
from tools.services.actor import Actor
from tools.services.palms.enrolment import Questions, Reception
from tools.site.doors.doors import Door
from tools.site.palms.enrolment import Enrolment, Request, enrol
from tools.site.palms.photos import NO_DETAIL, TWO_PALMS, Photo, Photos, why_unfit
from tools.site.palms.search import Search
from tools.site.people import admission, people
from tools.site.people.people import Person

ATTEMPTS = 3  # at each hand, and at the try
ADVICE = {why.name.lower(): why.value for why in (*Reason, *Spoiled)}
AT_READER = {
    TWO_PALMS: "Two palms were in view. Show only one.",
    NO_DETAIL: "Those showed too little detail. Wipe the window, and hold the hand nearer.",
}


class ReaderEnrolment:
    """Instructions for the person at the reader go to the actor's feedback as notes."""

    def __init__(self, actor: Actor, door: Door, seconds: float) -> None:
        self._actor, self._store, self._note = actor, actor.store, actor.feedback.note
        self._search = Search(actor.store, actor.feedback)
        self._door, self._seconds = door, seconds  # to wait for each hand

    def waiting(self) -> list[Person]:
        """Everyone who is still to be enrolled."""
        return people.without_palms(self._store)

    def enrol(self, request: Request, hands: int, questions: Questions) -> Iterator[Enrolment]:
        """Yield each hand once it is stored. At a reader, nobody is enrolled without consent."""
        request, known = Reception(self._actor, questions).admit(request)
        if not known:
            self._tell_of_newcomer(request.who)
        if not (request.consent or (known and known.consent)):
            name = known.name if known else request.who
            raise ConflictError(f"{name} has no consent on record", Remedy.CONFIRM_CONSENT)
        first = self._take("one hand", "first", [])
        done = enrol(self._search, request, Photos(first))
        yield done
        if hands == 2 and not request.replace_palm:
            second = Photos(self._take("the other hand", "second", first))
            yield enrol(
                self._search, replace(request, who=show_id(done.person.id), new=False), second
            )

    def try_out(self, person: Person) -> tuple[str | None, list[Outcome], list[str]]:
        """Have them show a hand: to the door itself if it admits them, or else to the site.

        Returns None if they were not recognised, and otherwise why the door stayed shut, if it did.
        With it come the push to this door, and the other doors that admit them and still need one.
        """
        admitting, outcomes = admission.doors_of(self._store, person.id), []
        if admitting.pop(self._door.id, None):
            outcomes = push(self._store, [self._door])
        elif not admitting:
            self._note(f"No door admits {person.name} yet", Remedy.ADMIT_GROUP)
        own = outcomes[0] if outcomes else Outcome(self._door)
        current = own.reached and own.standing is SyncState.CURRENT
        after = own.status.last_event if own.status and current else None
        reason = self._try_at_site(person) if after is None else self._try_at_door(person, after)
        return reason, outcomes, list(admitting.values())

    def _tell_of_newcomer(self, name: str) -> None:
        """A typing error would leave their imported card and groups with someone else."""
        waiting = {one.name.casefold(): one for one in self.waiting()}
        close = get_close_matches(name.casefold(), waiting, n=1, cutoff=0.7)
        hint = f" If you meant {waiting[close[0]]}, stop now." if close else ""
        self._note(f"{name} is new to the site.{hint}")

    def _capture(self, count: int, label: str, instruction: str) -> list[Photo]:
        def tell(news: Message) -> None:
            if news.get("taken") == 0:
                self._note(instruction)
            elif "advice" in news:
                self._note(f"  {news['advice']}")
            elif count > 1:
                self._note(f"  {news.get('taken')} of {count}")

        with about(self._door.name):
            return reader.capture(self._search, self._door, count, self._seconds, label, tell)

    def _take(self, which: str, label: str, other: list[Photo]) -> list[Photo]:
        instruction = f"Show {which} {SHOWINGS} times, and take it away after each green light."
        same = self._search.recogniser.same_palm
        for _ in range(ATTEMPTS):
            if len(photos := self._capture(SHOWINGS, label, instruction)) < reader.AGREEING:
                raise RefusedError(f"time ran out after {len(photos)} of {SHOWINGS}")
            locator = self._search.extractor.locator
            faults = [why_unfit(one.frame.pixels, one.sample.crop, locator) for one in photos]
            photos = [photo for photo, fault in zip(photos, faults, strict=True) if not fault]
            if len(photos) < reader.AGREEING:
                fault = next(filter(None, faults))
                self._note(AT_READER.get(fault, f"{fault.capitalize()}."))
            elif not (palm := reader.one_palm(self._search, photos)):
                self._note("Those were not all one hand.")
            elif any(same(palm[0].sample, photo.sample.template) for photo in other):
                self._note("That was the same hand as before.")
            elif (side := _side(palm)) and side is _side(other):
                self._note(f"That was a {side} hand again. Show the other one.")
            else:
                return palm
        raise RefusedError(f"{ATTEMPTS} attempts did not give {which}")

    def _try_at_door(self, person: Person, after: int) -> str | None:
        self._note("Now try it: show either hand once.")
        misses = 0
        with about(self._door.name):
            for event in reader.presentations(self._search, self._door, after, self._seconds):
                reason = str(event.get("reason") or "")
                if event.get("person") == show_id(person.id):
                    return reason
                if event.get("decision") == "retry":
                    self._note(f"  {ADVICE.get(reason, 'once more, and hold the hand still')}")
                    continue
                self._note(
                    "  That was someone else." if event.get("person") else "  Not recognised."
                )
                if (misses := misses + 1) == ATTEMPTS:
                    break
        return None

    def _try_at_site(self, person: Person) -> str | None:
        instruction = "Now try it: show either hand once. This door will not open."
        self._search.refresh()
        for _ in range(ATTEMPTS):
            if not (shown := self._capture(1, "try", instruction)):
                break
            try:
                answer = self._search.identify(shown[0].sample)
            except RetryError as retry:
                self._note(f"  {retry.reason}")
                continue
            if answer.matched and answer.candidate and answer.candidate.id == person.id:
                return ""
            self._note("  That was someone else." if answer.matched else "  Not recognised.")
        return None


def _side(photos: list[Photo]) -> Side | None:
    return side_of([photo.sample.crop.shown for photo in photos])
