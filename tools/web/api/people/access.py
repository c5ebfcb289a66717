"""Revoking, reinstating and erasing people; their PINs; and why a door refuses them."""

from datetime import datetime
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from tools.common.errors import ConflictError, Remedy, notice_of
from tools.services import access, erasure, people
from tools.services.actor import Actor
from tools.services.directory import typed
from tools.services.rules import pins, why
from tools.web import may
from tools.web.api.people.shapes import PersonId, PersonOut, Reach, profile_of
from tools.web.core.console import Console
from tools.web.core.problems import worded
from tools.web.core.routing import api_router

router = api_router("People")


class CopyOut(BaseModel):
    kind: str
    place: str
    at: str


class Erased(Reach):
    events: int = Field(description="How many no longer say who it was.")
    copies: list[CopyOut] = Field(description="Out of the site's reach, for you to delete.")
    model_dropped: bool = Field(description="The site's trained model went too.")


class NewPin(BaseModel):
    pin: str = Field(description="It is not shown again.")


class Passage(BaseModel):
    door: str
    at: datetime
    passes: bool
    reason: str | None
    rule: str = Field(description="The rule that decides, in words.")
    by: list[str] = Field(description='The ways in which they can pass, such as "palm and PIN".')
    limits: list[str]
    notes: list[str] = Field(description="Why the door itself may answer otherwise.")


@router.post("/people/{person_id}/revoke")
def revoke(visit: may.ChangePeople, person_id: PersonId) -> Reach:
    """It answers once every door has confirmed it, or has been given up on."""
    delivery = access.revoke(visit.actor, people.find(visit.actor, person_id))
    delivery.check_recorded()
    return Reach.of(delivery)


@router.post("/people/{person_id}/reinstate")
def reinstate(visit: may.Reinstate, person_id: PersonId) -> PersonOut:
    reinstate_as(visit.actor, person_id)
    return PersonOut.of(profile_of(visit, person_id))


@router.delete("/people/{person_id}")
def erase(visit: may.Erase, person_id: PersonId) -> Erased:
    """Remove their name, images and templates from the site and its doors, for good."""
    return erase_as(visit.actor, visit.console, person_id)


@router.post("/people/{person_id}/pin", status_code=201)
def draw_pin(visit: may.ChangePeople, person_id: PersonId) -> NewPin:
    """It takes the place of any that they had."""
    return NewPin(pin=pins.draw(visit.actor, people.find(visit.actor, person_id)))


@router.delete("/people/{person_id}/pin", status_code=204)
def remove_pin(visit: may.ChangePeople, person_id: PersonId) -> None:
    pins.remove(visit.actor, people.find(visit.actor, person_id))


@router.get("/people/{person_id}/why")
def would_pass(
    visit: may.Read,
    person_id: PersonId,
    door: Annotated[str, Query(description="Its name.")],
    at: Annotated[str | None, Query(description='"YYYY-MM-DD HH:MM". Default: now.')] = None,
) -> Passage:
    """Whether they would pass a door by today's records, and which rule decides."""
    actor = visit.actor
    person, view = people.find(actor, person_id), visit.console.hub.door(actor, door)
    answer = why.why(actor, person, view.door, typed.minute(actor, at) if at else None, view.sync)
    return Passage(
        door=view.door.name,
        at=answer.at,
        passes=not answer.reason,
        reason=answer.reason,
        rule=answer.rule,
        by=answer.ways,
        limits=answer.limits,
        notes=[worded(notice).text for notice in answer.notices],
    )


def reinstate_as(actor: Actor, person_id: str) -> str:
    person = people.find(actor, person_id)
    if person.revoked and not access.reinstate(actor, person)[1]:
        raise ConflictError(
            f"{person.name} stays revoked: another copy of the site has revoked them too",
            Remedy.SETTLE_REVOCATION,
        )
    return f"{person.name} is reinstated."


def erase_as(actor: Actor, console: Console, person_id: str) -> Erased:
    with actor.feedback.progress("Telling the doors, and clearing the site's file"):
        done = erasure.erase(actor, people.find(actor, person_id))
    console.tidy(actor)
    (one,), reach = done.erased, Reach.of(done.delivery, erased=True)
    reach.warnings += [worded(notice_of(done.failure)).text] if done.failure else []
    copies = [CopyOut(**vars(copy)) for copy in one.copies]
    return Erased(**dict(reach), events=one.events, copies=copies, model_dropped=one.forest)
