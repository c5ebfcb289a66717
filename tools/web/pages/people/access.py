"""Revoking, reinstating and erasing people; their PINs; and why a door refuses them."""

from functools import partial

from starlette.responses import Response

from tools.common.errors import InvalidError, NotFoundError
from tools.common.names import name_some
from tools.services import doors
from tools.services.history import browsing
from tools.services.live.views import Connection
from tools.web import may
from tools.web.api.people import access as api
from tools.web.api.people.records import get_person
from tools.web.api.people.shapes import PersonId, PersonOut
from tools.web.core.problems import Message, problem_of
from tools.web.core.routing import page_router
from tools.web.core.visit import Visit

router = page_router()
REFUSALS = 10  # that are listed beside the question


def pin_page(visit: Visit, person: PersonOut, pin: str) -> Response:
    """It answers the form itself, so that the PIN is kept nowhere."""
    views = [one for one in visit.console.hub.doors(visit.actor) if one.door.name in person.doors]
    if waiting := [one.door.name for one in views if one.connection is not Connection.ONLINE]:
        advice = "The PIN works there once the door answers, or has had a USB stick."
        visit.tell(Message("warn", f"Not connected now: {name_some(waiting)}.", advice))
    return visit.page("people/pin.html", person=person, pin=pin)


@router.post("/people/{person_id}/revoke")
def revoke(visit: may.ChangePeople, person_id: PersonId) -> Response:
    reach, person = api.revoke(visit, person_id), get_person(visit, person_id)
    for warning in reach.warnings:  # their page lists the doors that have not confirmed it
        visit.tell(warning, "warn")
    where = f" It is in force at {name_some(reach.in_force_at)}." if reach.in_force_at else ""
    return visit.redirect(f"/people/{person.id}", f"{person.name} is revoked.{where}")


@router.post("/people/{person_id}/reinstate")
def reinstate(visit: may.Reinstate, person_id: PersonId) -> Response:
    work = partial(api.reinstate_as, person_id=person_id)
    return visit.watch(visit.start_job("Reinstating", work, f"/people/{person_id}"))


@router.post("/people/{person_id}/erase")
def erase(visit: may.Erase, person_id: PersonId) -> Response:
    work = partial(api.erase_as, console=visit.console, person_id=person_id)
    return visit.watch(visit.start_job("Erasing", work, "/people/erased/{job}"))


@router.get("/people/erased/{job_id}")
def erased_page(visit: may.Erase, job_id: str) -> Response:
    if not isinstance(erased := visit.job(job_id).result, api.Erased):
        raise NotFoundError("that is no finished erasure")
    return visit.page("people/erased.html", erased=erased)


@router.post("/people/{person_id}/pin")
def draw_pin(visit: may.ChangePeople, person_id: PersonId) -> Response:
    pin = api.draw_pin(visit, person_id).pin
    return pin_page(visit, get_person(visit, person_id), pin)


@router.post("/people/{person_id}/pin/remove")
def remove_pin(visit: may.ChangePeople, person_id: PersonId) -> Response:
    api.remove_pin(visit, person_id)
    return visit.redirect(f"/people/{person_id}", "Their PIN is removed.")


@router.get("/people/{person_id}/why")
def why_page(visit: may.Read, person_id: PersonId, door: str = "", at: str = "") -> Response:
    actor, person = visit.actor, get_person(visit, person_id)
    refused = browsing.Choice(person=person.id, decision="refused")
    names = [one.name for one in doors.every_door(actor)]
    door, passage = door or next(iter(person.doors + names), ""), None
    try:
        passage = api.would_pass(visit, person_id, door, at) if door else None
    except (InvalidError, NotFoundError) as error:
        visit.tell(problem_of(error).for_page())
    return visit.page(
        "people/why.html",
        person=person,
        doors=names,
        door=door,
        at=at,
        passage=passage,
        refusals=browsing.page(actor, refused, REFUSALS).items,
    )
