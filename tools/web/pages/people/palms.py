"""Enrolment, the stored images, and "Try it"."""

from typing import Annotated, Literal

from fastapi import Form, Path, UploadFile
from starlette.responses import Response

from tools.common.errors import NotFoundError
from tools.services.live.views import Connection
from tools.web import may
from tools.web.api.people import camera
from tools.web.api.people import enrolment as api
from tools.web.api.people.records import get_person
from tools.web.api.people.shapes import PersonId
from tools.web.core.routing import LARGEST_UPLOAD, page_router

router = page_router()
Way = Literal["reader", "camera", "photos"]
Consent = Annotated[bool, Form()]
Replaced = Annotated[api.PalmNumber | None, Form()]


@router.get("/people/{person_id}/enrol")
def enrol_page(
    visit: may.ChangePeople,
    person_id: PersonId,
    way: Way | None = None,
    replace: api.PalmNumber | None = None,
) -> Response:
    views = visit.console.hub.doors(visit.actor)
    readers = {
        one.door.name: one.connection is Connection.ONLINE for one in views if one.door.address
    }
    return visit.page(
        "people/palms/enrol.html",
        person=get_person(visit, person_id),
        readers=readers,
        way=way or ("reader" if any(readers.values()) else "camera"),
        replace=replace,
    )


@router.post("/people/{person_id}/enrol/images", max_body_size=LARGEST_UPLOAD)
def enrol_from_images(
    visit: may.ChangePeople,
    person_id: PersonId,
    images: list[UploadFile],
    consent: Consent = False,
    replace_palm: Replaced = None,
    way: Annotated[Way, Form()] = "photos",
) -> Response:
    terms = api.Terms(consent=consent, replace_palm=replace_palm)
    then = f"/people/enrolled/{{job}}?way={way}"
    return visit.watch(api.start_from_images(visit, person_id, images, terms, then))


@router.post("/people/{person_id}/enrol/reader")
def enrol_at_reader(
    visit: may.ChangePeople,
    person_id: PersonId,
    door: Annotated[str, Form()],
    hands: Annotated[api.PalmNumber, Form()] = 1,
    consent: Consent = False,
    replace_palm: Replaced = None,
) -> Response:
    asked = api.AtReader(door=door, hands=hands, consent=consent, replace_palm=replace_palm)
    then = "/people/enrolled/{job}?way=reader"
    return visit.watch(api.start_at_reader(visit, person_id, asked, then))


@router.get("/people/enrolled/{job_id}")
def enrolled_page(visit: may.ChangePeople, job_id: str, way: Way = "photos") -> Response:
    if not isinstance(enrolled := visit.job(job_id).result, api.Enrolled):
        raise NotFoundError("that is no finished enrolment")
    if way == "reader" and (session := visit.signed_in.session):
        session.messages.clear()  # they are the job's instructions, which are over
    person = get_person(visit, enrolled.person)
    return visit.page("people/palms/enrolled.html", enrolled=enrolled, person=person, way=way)


@router.post("/people/{person_id}/palms/{number}/remove")
def remove_palm(
    visit: may.ChangePeople, person_id: PersonId, number: Annotated[int, Path(ge=1, le=2)]
) -> Response:
    api.remove_palm(visit, person_id, number)
    return visit.redirect(f"/people/{person_id}", "The palm is removed.")


@router.get("/people/{person_id}/images")
def images_page(visit: may.SeeImages, person_id: PersonId) -> Response:
    return visit.page("people/palms/images.html", person=get_person(visit, person_id))


@router.get("/try")
def try_page(visit: may.ChangePeople) -> Response:
    return visit.page("people/palms/try.html", tried=None, found=None, expected=None)


@router.post("/try", max_body_size=LARGEST_UPLOAD)
def try_hand(
    visit: may.ChangePeople,
    image: UploadFile,
    expected: Annotated[str | None, Form(description="Whoever has just enrolled.")] = None,
) -> Response:
    """It answers the form itself, so that nothing of the frame outlives the request."""
    tried = camera.try_hand(visit, image)
    return visit.page(
        "people/palms/try.html",
        tried=tried,
        found=tried.person and get_person(visit, tried.person.id),
        expected=expected and get_person(visit, expected),
    )
