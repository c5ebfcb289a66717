"""The list of visitors, and the form that invites one."""

from typing import Annotated, Literal

from fastapi import Form
from pydantic import Field
from starlette.responses import Response

from tools.services.directory.listing import Standing
from tools.services.rules import visitors
from tools.web import may
from tools.web.api.people import visitors as api
from tools.web.api.people.records import Text
from tools.web.api.people.shapes import PersonId
from tools.web.core.routing import page_router
from tools.web.core.shapes import Paging
from tools.web.pages.people.access import pin_page
from tools.web.pages.people.records import Span, namesakes

router = page_router()


class VisitForm(Span):
    name: str
    doors: list[str] = Field([])
    namesake: bool = False


@router.get("/visitors")
def visitors_page(
    visit: may.Read,
    paging: Paging,
    q: Text = "",
    status: Literal["active", "expired", "revoked"] = "active",
) -> Response:
    page = api.list_visitors(visit, paging, q, Standing(status))
    return visit.page("people/visitors.html", page=page, shown=status)


@router.get("/visitors/new")
def new_page(visit: may.ChangePeople) -> Response:
    return visit.page(
        "people/invite.html",
        doors=visitors.doors_for_visitors(visit.actor),
        today=visit.actor.today,
        namesakes=namesakes(visit),
    )


@router.post("/visitors/new")
def invite(visit: may.ChangePeople, form: Annotated[VisitForm, Form()]) -> Response:
    asked = api.NewVisit(name=form.name, doors=form.doors, namesake=form.namesake, **form.ends)
    invited = api.add_visitor(visit, asked)
    return pin_page(visit, invited.visitor, invited.pin)


@router.post("/visitors/{person_id}/end")
def end(visit: may.ChangePeople, person_id: PersonId) -> Response:
    name = api.end_visit(visit, person_id).name
    return visit.back(f"The visit of {name} has ended.", otherwise="/visitors")
