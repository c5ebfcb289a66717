"""Running an enrolment from files or at a reader, and telling the user what came of it."""

import sys
from dataclasses import dataclass
from pathlib import Path

from tools.cli.options import Status
from tools.cli.outcomes import remind, report
from tools.cli.questions import ask, ask_who
from tools.cli.terminal import count, say, warn, why
from tools.common.errors import RefusedError
from tools.common.names import show_id
from tools.services.actor import Actor
from tools.services.palms import enrolment
from tools.services.palms.enrolment import Attempt, Questions
from tools.services.palms.reader_enrolment import ReaderEnrolment
from tools.site.palms.enrolment import Enrolment, PalmChange, Request
from tools.site.people.people import Person


def enrol_person(
    actor: Actor, request: Request, paths: list[Path], *, cropped: bool, consent: bool
) -> Status:
    questions = Questions(ask_who, _Consent(consent))
    attempt = enrolment.enrol_person(actor, request, paths, questions, cropped=cropped)
    status = _report(attempt)
    _say_what_is_left(actor, [attempt.result] if isinstance(attempt.result, Enrolment) else [])
    return status


def enrol_folder(
    actor: Actor, folder: Path, *, cropped: bool, replace: bool, consent: bool = False
) -> Status:
    statuses, done, failed = [], [], []
    questions = Questions(ask_who, _Consent(consent, many=True))
    for attempt in enrolment.enrol_folder(
        actor, folder, questions, cropped=cropped, replace=replace
    ):
        statuses.append(_report(attempt))
        if isinstance(attempt.result, Enrolment):
            done.append(attempt.result)
        else:
            failed.append(f"  {attempt.who}: {why(attempt.result)}")
    new = sum(one.is_new for one in done)
    say(f"{len(done)} of {count(len(statuses), 'person', 'people')} enrolled.")
    if done:
        say(f"New to the site: {new}. Already on it: {len(done) - new}.")
    for line in ["Not enrolled:", *failed] if failed else ():
        warn(line)
    _say_what_is_left(actor, done)
    return max(statuses)


@dataclass
class _Consent:
    """Asks whether someone agrees. None means that there is nobody to answer."""

    given: bool  # by everyone, so there is no need to ask
    many: bool = False
    piped: bool = False  # whether the answer may come from something other than a terminal

    def __call__(self, name: str) -> bool | None:
        if self.given:
            return True
        if not (self.piped or sys.stdin.isatty()):
            return None
        choices = "[y/N, or all: so do the rest]" if self.many else "[y/N]"
        answer = ask(
            f"Does {name} agree to their palms being stored and used to open doors? {choices}"
        )
        self.given = self.many and answer == "all"
        if answer is None and self.piped:
            return None
        return self.given or answer in ("y", "yes")


def _say_what_is_left(actor: Actor, done: list[Enrolment]) -> None:
    if without := [one.person.name for one in done if not one.person.consent]:
        warn(
            f"No consent is recorded for: {', '.join(without)}. Once they agree, record it with "
            "`palmgate people set NAME --consent today`."
        )
    if any(palm.added for one in done for palm in one.palms):
        remind(actor)


def _report(attempt: Attempt) -> Status:
    photos, result = attempt.photos, attempt.result
    for path, cause in photos.unreadable:
        warn(f"error: {path}: {cause}")
    _set_aside(photos.unusable + photos.copies)
    if isinstance(result, Enrolment):
        report_enrolment(result)
        return Status.ERROR if photos.unreadable else Status.DONE
    warn(f"Did not enrol {attempt.who}: {why(result)}")
    refused = isinstance(result, RefusedError) and not photos.unreadable
    return Status.REFUSED if refused else Status.ERROR


def _set_aside(images: list[tuple[Path, str]]) -> None:
    for path, cause in images:
        warn(f"Set aside {path}: {cause}")


def report_enrolment(done: Enrolment, *, guided: bool = False) -> None:
    _set_aside(done.set_aside)
    added = any(palm.added for palm in done.palms)
    new = sum(palm.is_new for palm in done.palms)
    total = done.total_palms
    verb = "Enrolled" if new == total else "Updated" if added else "Already enrolled:"
    record = "new to the site" if done.is_new else "already on the site"
    say(f"{verb} {done.person}: {'; '.join(map(_describe, done.palms))} ({record})")
    if added:
        advice = (sentence for palm in done.palms for sentence in palm.rating.advice)
        for sentence in (*dict.fromkeys(advice), *done.warnings):
            warn(f"  {sentence}")
    if done.was_erased:
        warn("  Someone of this name was erased. If these are their old images, erase them again.")
    if new and total == 2 and not guided:
        warn(
            f"  Taken as {done.person.name}'s two hands. Both will match: "
            "if one is not theirs, use `palmgate people remove-palm`."
        )


def _describe(palm: PalmChange) -> str:
    images = count(palm.total, "image")
    if palm.is_new or palm.replaced:
        change = f"{'replaced ' if palm.replaced else ''}from {images}"
    else:
        change = f"has {images} ({palm.added} new)"
    hand = f"{palm.side} hand, " if palm.side else ""
    return f"palm {palm.number} {change}, {hand}rated {palm.rating.grade}"


@dataclass(frozen=True)
class Guide:
    reader: ReaderEnrolment
    hands: int
    consent: bool  # it has been given, so there is no need to ask

    def everyone(self) -> Status:
        """Those not yet enrolled, one after another. It can be stopped, and run again later."""
        status, waiting = Status.DONE, self.reader.waiting()
        for place, person in enumerate(waiting, 1):
            question = f"{place} of {len(waiting)}: {person}. Enter to begin, s to skip, q to stop:"
            while (answer := ask(question)) not in (None, "", "s", "q"):
                pass
            if answer in (None, "q"):
                break
            if answer != "s":
                status = max(status, self.person(Request(show_id(person.id))))
        left = len(self.reader.waiting())
        say(
            f"Still to enrol: {count(left, 'person', 'people')}."
            if left
            else "Everyone is enrolled."
        )
        return status

    def person(self, request: Request) -> Status:
        status, person = Status.DONE, None
        questions = Questions(ask_who, _Consent(self.consent, piped=True))
        try:
            for done in self.reader.enrol(request, self.hands, questions):
                report_enrolment(done, guided=True)
                person = done.person
        except RefusedError as error:
            what = f"the other hand of {person.name}" if person else request.who
            warn(f"Did not enrol {what}: {why(error)}")
            status = Status.REFUSED
        return max(status, self._try(person)) if person else status

    def _try(self, person: Person) -> Status:
        reason, outcomes, others = self.reader.try_out(person)
        status = report(outcomes, quiet=True)
        if reason is None:
            warn(f"{person.name} is enrolled, but has not been recognised. To repeat it: --replace")
        else:
            but = f", but not let in: {reason.replace('_', ' ')}" if reason else ""
            say(f"{person.name} was recognised{but}.")
        if others:
            warn(f"`palmgate push` takes {person.name} to: {', '.join(others)}")
        return Status.REFUSED if reason is None else status
