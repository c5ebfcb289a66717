"""Visitors, who get some doors, a span of time and a PIN."""

from pydantic import BaseModel, Field

from tools.services import people
from tools.services.directory import typed
from tools.services.directory.listing import Filter, Standing
from tools.services.rules import visitors
from tools.web import may
from tools.web.api.people.records import Text, find_page
from tools.web.api.people.shapes import WHEN, PersonId, PersonOut, profile_of
from tools.web.core.routing import api_router
from tools.web.core.shapes import Body, Page, Paging

router = api_router("Visitors")


class NewVisit(Body):
    name: str
    doors: list[str] = Field(max_length=1000, description="Their names.")
    first_day: str | None = Field(None, description=f"{WHEN} Default: now.")
    last_day: str | None = Field(None, description=f"{WHEN} Default: the end of the first day.")
    namesake: bool = Field(False, description="This is someone else, though a name is like it.")


class Invited(BaseModel):
    visitor: PersonOut
    pin: str = Field(description="It is not shown again.")


@router.get("/visitors")
def list_visitors(
    visit: may.Read, paging: Paging, q: Text = "", status: Standing | None = None
) -> Page[PersonOut]:
    """The routes for people work on visitors too."""
    return find_page(visit, Filter(q, None, status, visitors=True), paging)


@router.post("/visitors", status_code=201)
def add_visitor(visit: may.ChangePeople, body: NewVisit) -> Invited:
    actor = visit.actor
    first, last = typed.span(actor, body.first_day, body.last_day)
    made = visitors.add(actor, body.name, body.doors, first, last, namesake=body.namesake)
    return Invited(visitor=PersonOut.of(people.profile(actor, made.person)), pin=made.pin)


@router.post("/visitors/{person_id}/end")
def end_visit(visit: may.ChangePeople, person_id: PersonId) -> PersonOut:
    """End a visit now, or call it off. Unlike a revoked visitor, they can be invited again."""
    visitors.end(visit.actor, people.find(visit.actor, person_id))
    return PersonOut.of(profile_of(visit, person_id))
