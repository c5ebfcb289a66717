"""`palmgate enroll --door`: guiding people through both hands at a reader, and a try."""

from dataclasses import dataclass, replace
from datetime import datetime
from difflib import get_close_matches

from device.capture.ambient import Spoiled
from device.formats.control import Message
from device.pipeline.retry import Reason
from tools.cli.enrolling import report_enrolment
from tools.cli.options import Status
from tools.cli.outcomes import report
from tools.cli.terminal import count, plain, say, warn
from tools.common.errors import RefusedError, SiteError
from tools.common.names import show_id
from tools.fleet import reader_enrolment
from tools.fleet.push import push
from tools.fleet.reader_enrolment import SHOWINGS
from tools.fleet.ssh import DoorError, OfflineError
from tools.fleet.states import SyncState
from tools.site.doors import identity
from tools.site.doors.doors import Door
from tools.site.palms.enrolment import Request, check, enrol
from tools.site.palms.photos import Photo, Photos
from tools.site.palms.search import Search
from tools.site.people import admission, people
from tools.site.people.people import Person

ATTEMPTS = 3  # at each hand, and at the try
ADVICE = {why.name.lower(): why.value for why in (*Reason, *Spoiled)}


@dataclass(frozen=True)
class Guide:
    search: Search
    door: Door
    hands: int
    seconds: float  # to wait for each hand
    consent: bool  # it has been given, so there is no need to ask

    def everyone(self) -> Status:
        """Those not yet enrolled, one after another. It can be stopped, and run again later."""
        store, status = self.search.store, Status.DONE
        waiting = people.without_palms(store)
        for place, person in enumerate(waiting, 1):
            question = f"{place} of {len(waiting)}: {person}. Enter to begin, s to skip, q to stop:"
            while (answer := _ask(question)) not in (None, "", "s", "q"):
                pass
            if answer in (None, "q"):
                break
            if answer != "s":
                status = max(status, self.person(Request(show_id(person.id))))
        left = len(people.without_palms(store))
        say(
            f"Still to enrol: {count(left, 'person', 'people')}."
            if left
            else "Everyone is enrolled."
        )
        return status

    def person(self, request: Request) -> Status:
        try:
            known = check(self.search.store, request)
            name = known.name if known else request.who
            if not known:
                self._tell_of_newcomer(name)
            agrees = not (known and known.consent) and self._agrees(name)
            person, status = self._enrol(request, agrees)
        except (OfflineError, DoorError) as error:
            raise SiteError(f"{self.door.name}: {error}") from error
        except RefusedError as error:
            warn(f"Did not enrol {request.who}: {error}")
            return Status.REFUSED
        return max(status, self._try(person))

    def _tell_of_newcomer(self, name: str) -> None:
        """A slip of the keys would leave their imported card and groups with someone else."""
        waiting = {one.name.casefold(): one for one in people.without_palms(self.search.store)}
        close = get_close_matches(name.casefold(), waiting, n=1, cutoff=0.7)
        hint = f" If you meant {waiting[close[0]]}, press Ctrl-C." if close else ""
        warn(f"{name} is new to the site.{hint}")

    def _agrees(self, name: str) -> bool:
        if self.consent:
            return True
        answer = _ask(
            f"Does {name} agree to their palms being stored and used to open doors? [y/N]"
        )
        if answer is None:
            raise SiteError(f"{name} has no consent on record: if they agree, add --consent")
        if answer not in ("y", "yes"):
            raise RefusedError("they have not agreed")
        return True

    def _enrol(self, request: Request, agrees: bool) -> tuple[Person, Status]:
        """Each hand is kept as soon as it is taken."""
        store = self.search.store
        first = self._take("one hand", "first", [])
        with store.writing():
            done = enrol(self.search, request, Photos(first))
            if agrees:
                today = datetime.now(identity.time_zone(store)).date()
                people.set_consent(store, done.person.id, today)
        report_enrolment(store, done, guided=True)
        if self.hands == 2 and not request.replace_palm:
            try:
                second = Photos(self._take("the other hand", "second", first))
                again = replace(request, who=show_id(done.person.id), new=False)
                report_enrolment(store, enrol(self.search, again, second), guided=True)
            except RefusedError as error:
                warn(f"Did not enrol the other hand of {done.person.name}: {error}")
                return done.person, Status.REFUSED
        return done.person, Status.DONE

    def _take(self, which: str, label: str, other: list[Photo]) -> list[Photo]:
        def tell(news: Message) -> None:
            if news.get("taken") == 0:
                warn(f"Show {which} {SHOWINGS} times, and take it away after each green light.")
            elif "advice" in news:
                warn(f"  {news['advice']}")
            else:
                warn(f"  {news.get('taken')} of {SHOWINGS}")

        same = self.search.recogniser.same_palm
        for _ in range(ATTEMPTS):
            photos = reader_enrolment.capture(
                self.search, self.door, SHOWINGS, self.seconds, label, tell
            )
            if len(photos) < reader_enrolment.AGREEING:
                raise RefusedError(f"time ran out after {len(photos)} of {SHOWINGS}")
            if not (palm := reader_enrolment.one_palm(self.search, photos)):
                warn("Those were not all one hand.")
            elif any(same(palm[0].sample, photo.sample.template) for photo in other):
                warn("That was the same hand as before.")
            else:
                return palm
        raise RefusedError(f"{ATTEMPTS} attempts did not give {which}")

    def _try(self, person: Person) -> Status:
        """At the door itself if it admits them; if not, its image is judged here."""
        store, status, after = self.search.store, Status.DONE, None
        admitting = admission.doors_of(store, person.id)
        if admitting.pop(self.door.id, None):
            outcomes = push(store, [self.door])
            status, own = report(store, outcomes, quiet=True), outcomes[0]
            if own.status and own.reached and own.standing is SyncState.CURRENT:
                after = own.status.last_event
        elif not admitting:
            warn(f"No door admits {person.name} yet: see `palmgate group`.")
        try:
            passed = self._try_here(person) if after is None else self._try_there(person, after)
        except (OfflineError, DoorError) as error:
            raise SiteError(f"{self.door.name}: {error}") from error
        if not passed:
            warn(f"{person.name} is enrolled, but has not been recognised. To repeat it: --replace")
        if admitting:
            warn(f"`palmgate push` takes {person.name} to: {', '.join(admitting.values())}")
        return status if passed else Status.REFUSED

    def _try_there(self, person: Person, after: int) -> bool:
        warn("Now try it: show either hand once.")
        misses = 0
        for event in reader_enrolment.presentations(
            self.search.store, self.door, after, self.seconds
        ):
            reason = str(event.get("reason") or "")
            if event.get("person") == show_id(person.id):
                but = f", but not let in: {reason.replace('_', ' ')}" if reason else ""
                say(f"{person.name} was recognised{but}.")
                return True
            if event.get("decision") == "retry":
                warn(f"  {ADVICE.get(reason, 'once more, and hold the hand still')}")
                continue
            warn("  That was someone else." if event.get("person") else "  Not recognised.")
            if (misses := misses + 1) == ATTEMPTS:
                break
        return False

    def _try_here(self, person: Person) -> bool:
        def tell(news: Message) -> None:
            if news.get("taken") == 0:
                warn("Now try it: show either hand once. This door will not open.")
            elif "advice" in news:
                warn(f"  {news['advice']}")

        self.search.refresh()
        for _ in range(ATTEMPTS):
            if not (
                shown := reader_enrolment.capture(
                    self.search, self.door, 1, self.seconds, "try", tell
                )
            ):
                break
            answer = self.search.identify(shown[0].sample)
            if answer.matched and answer.candidate and answer.candidate.id == person.id:
                say(f"{person.name} was recognised.")
                return True
            warn("  That was someone else." if answer.matched else "  Not recognised.")
        return False


def _ask(question: str) -> str | None:
    """None if there is nobody to answer."""
    try:
        return input(f"{plain(question)} ").strip().lower()
    except EOFError:
        say()
        return None
