"""Enrolling palms, from images or at a reader, and the images that are stored.

The recogniser takes seconds to load, so each route imports it when it is first needed.
"""

from typing import TYPE_CHECKING, Annotated, Literal

from fastapi import Form, Path, UploadFile
from pydantic import BaseModel, Field
from starlette.responses import Response

from tools.common.errors import Notice, RefusedError, Remedy, SiteError, notice_of
from tools.common.names import name_some, show_id
from tools.services import doors, people
from tools.services.actor import Actor
from tools.services.directory import images as stored
from tools.web import may
from tools.web.api.jobs import JobOut
from tools.web.api.people.shapes import PersonId, upload_of
from tools.web.core.jobs import Job
from tools.web.core.problems import sentence, worded
from tools.web.core.routing import LARGEST_UPLOAD, api_router
from tools.web.core.shapes import Body, Number
from tools.web.core.visit import Visit

if TYPE_CHECKING:
    from tools.services.palms.enrolment import Enrolment

router = api_router("Palms")
WAIT = 90  # seconds for each hand at a reader
CONSENT = "They agree today to their palms being stored. Needed unless that is on record."
REPLACE = "The images take the place of this palm, whether they match it or not."
PalmNumber = Annotated[int, Field(ge=1, le=2)]


class Terms(Body):
    consent: bool = Field(False, description=CONSENT)
    replace_palm: PalmNumber | None = Field(default=None, description=REPLACE)


class AtReader(Terms):
    door: str = Field(description="Its name.")
    hands: PalmNumber = 2


class PalmSide(BaseModel):
    number: int
    side: str | None = Field(description="left or right, if it is certain.")


class EnrolledPalm(PalmSide):
    images: int
    added: int
    grade: str
    advice: list[str]


class Enrolled(BaseModel):
    person: str
    palms: list[EnrolledPalm] = []
    warnings: list[str] = []
    set_aside: list[str] = Field(default=[], description="Each image that was not used, and why.")
    tried: Literal["recognised", "not_recognised"] | None = Field(
        default=None, description="At a reader."
    )

    def add(self, done: "Enrolment") -> None:
        self.palms += [
            EnrolledPalm(
                number=palm.number,
                side=palm.side,
                images=palm.total,
                added=palm.added,
                grade=palm.rating.grade,
                advice=[sentence(one) for one in palm.rating.advice],
            )
            for palm in done.palms
        ]
        self.warnings += (worded(Notice(one)).text for one in done.warnings)
        self.set_aside += [f"{path.name}: {why}" for path, why in done.set_aside]


def start_from_images(
    visit: Visit, person_id: str, files: list[UploadFile], terms: Terms, then: str = "/"
) -> Job:
    who = _consenting(visit, person_id, terms)
    uploads = [upload_of(file) for file in files if file.size]

    def enrol(actor: Actor) -> Enrolled:
        with actor.feedback.progress("Getting ready"):
            from tools.services.palms.enrolment import Questions, Request, enrol_person

        request = Request(who, replace_palm=terms.replace_palm)
        questions = Questions(agrees=lambda _name: terms.consent)
        attempt = enrol_person(actor, request, uploads, questions, cropped=False)
        photos, result = attempt.photos, attempt.result
        unused = [f"{p.name}: {why}" for p, why in photos.unreadable + photos.unusable]
        if isinstance(result, RefusedError) and unused:
            raise RefusedError(f"{result}. {name_some(unused, '; ')}", result.remedy)
        if isinstance(result, Exception):
            raise result
        enrolled = Enrolled(person=who, set_aside=unused)
        enrolled.add(result)
        return enrolled

    return visit.start_job("Enrolling", enrol, then)


def start_at_reader(visit: Visit, person_id: str, asked: AtReader, then: str = "/") -> Job:
    who, door = _consenting(visit, person_id, asked), doors.find(visit.actor, asked.door)

    def enrol(actor: Actor) -> Enrolled:
        from tools.services.palms.enrolment import Questions, Request
        from tools.services.palms.reader_enrolment import ReaderEnrolment

        reader, enrolled = ReaderEnrolment(actor, door, WAIT), Enrolled(person=who)
        request = Request(who, replace_palm=asked.replace_palm)
        questions = Questions(agrees=lambda _name: asked.consent)

        def warn(notice: Notice) -> None:
            enrolled.warnings.append(worded(notice).text)

        with actor.feedback.progress(f"Follow the instructions below at {door.name}"):
            try:
                for done in reader.enrol(request, asked.hands, questions):
                    enrolled.add(done)
            except SiteError as error:
                if not enrolled.palms:
                    raise
                warn(notice_of(error, "the other hand was not enrolled: "))
            try:
                reason, _, _ = reader.try_out(people.find(actor, who))
            except SiteError as error:
                warn(notice_of(error, "it could not be tried: "))
                return enrolled
        enrolled.tried = "not_recognised" if reason is None else "recognised"
        if reason:
            warn(Notice(f"the door knew them, but stayed shut: {reason.replace('_', ' ')}"))
        return enrolled

    return visit.start_job("Enrolling at the reader", enrol, then, can_stop=True)


def _consenting(visit: Visit, person_id: str, terms: Terms) -> str:
    """Their id. The service would refuse them too, but only after the recogniser has loaded."""
    person = people.find(visit.actor, person_id)
    if not (terms.consent or person.consent):
        raise RefusedError(f"{person.name} has no consent on record", Remedy.CONFIRM_CONSENT)
    return show_id(person.id)


@router.get("/people/{person_id}/palms")
def list_palms(visit: may.Read, person_id: PersonId) -> list[PalmSide]:
    """Which hand each palm is. That is read from its images, and so is not in their record."""
    person = people.find(visit.actor, person_id)
    from tools.services.palms.guidance import sides_of

    return [PalmSide(number=n, side=side) for n, side in sides_of(visit.actor, person).items()]


@router.post("/people/{person_id}/palms", status_code=202, max_body_size=LARGEST_UPLOAD)
def enrol_from_images(
    visit: may.ChangePeople,
    person_id: PersonId,
    images: list[UploadFile],
    consent: Annotated[bool, Form(description=CONSENT)] = False,
    replace_palm: Annotated[PalmNumber | None, Form(description=REPLACE)] = None,
) -> JobOut:
    """Three to five images of each hand. The job's result has palms, warnings and set_aside."""
    terms = Terms(consent=consent, replace_palm=replace_palm)
    return JobOut.of(start_from_images(visit, person_id, images, terms))


@router.post("/people/{person_id}/palms/at-reader", status_code=202)
def enrol_at_reader(visit: may.ChangePeople, person_id: PersonId, body: AtReader) -> JobOut:
    """The job's notes are the instructions for the person there. It ends with a try."""
    return JobOut.of(start_at_reader(visit, person_id, body))


@router.delete("/people/{person_id}/palms/{number}", status_code=204)
def remove_palm(
    visit: may.ChangePeople, person_id: PersonId, number: Annotated[int, Path(ge=1, le=2)]
) -> None:
    """One of two. The last goes only with an erasure."""
    people.remove_palm(visit.actor, people.find(visit.actor, person_id), number)


@router.get(
    "/people/{person_id}/images/{image}",
    response_class=Response,
    responses={200: {"content": {"image/png": {}}}},
)
def get_image(visit: may.SeeImages, person_id: PersonId, image: Number) -> Response:
    """The audit trail records who has looked."""
    png = stored.png(visit.actor, people.find(visit.actor, person_id), image)
    return Response(png, media_type="image/png")
