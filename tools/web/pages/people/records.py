"""The list of people, a person's page, and the forms that add and change them."""

from typing import Annotated, Any, Literal

from fastapi import Form
from pydantic import BaseModel
from starlette.responses import Response

from tools.services import people
from tools.services.directory import listing
from tools.services.directory.listing import Filter, Standing
from tools.services.history import browsing
from tools.services.rules import hours
from tools.web import may
from tools.web.api.people import records as api
from tools.web.api.people.shapes import Named, PersonId, PersonOut, profile_of
from tools.web.core.routing import page_router
from tools.web.core.shapes import Paging
from tools.web.core.visit import Visit

router = page_router()
RECENT = 6  # events on a person's page


class Span(BaseModel):
    """A browser has no field for a day whose time may be left out, so each end takes two."""

    first_day: str = ""
    first_time: str = ""
    last_day: str = ""
    last_time: str = ""

    @property
    def ends(self) -> dict[str, Any]:
        return {
            "first_day": f"{self.first_day} {self.first_time}".strip() or None,
            "last_day": f"{self.last_day} {self.last_time}".strip() or None,
        }


class PersonForm(Span):
    name: str
    staff_number: str = ""
    card: str = ""
    groups: list[str] = []
    hours: str = ""
    consent: str = ""
    unlock_seconds: str = ""
    namesake: bool = False
    version: str | None = None

    @property
    def fields(self) -> dict[str, Any]:
        """An empty field clears what the record holds."""
        texts = ("staff_number", "card", "hours", "consent", "unlock_seconds")
        given = {key: getattr(self, key).strip() or None for key in texts}
        return given | self.ends | {"name": self.name, "groups": self.groups}


def namesakes(visit: Visit) -> list[Named]:
    """Those whose names have just stopped the form that was sent from this page."""
    failure = getattr(visit.request.state, "failure", None)
    if not failure:
        return []
    sent = failure.submission.values
    if failure.problem.remedy != "confirm_namesake" and "namesake" not in sent:
        return []
    return [Named.of(one) for one in people.resembling(visit.actor, sent.get("name", [""])[0])]


@router.get("/people")
def people_page(
    visit: may.Read,
    paging: Paging,
    q: api.Text = "",
    group: str = "",
    status: Standing | Literal[""] = "",
) -> Response:
    # A search finds visitors too, since reception may not know which someone is.
    wanted = Filter(q, group or None, status or None, visitors=None if q else False)
    return visit.page(
        "people/list.html",
        page=api.find_page(visit, wanted, paging),
        groups=listing.group_names(visit.actor),
        asked={"q": q, "group": group, "status": status},
    )


@router.get("/people/new")
def new_page(visit: may.ChangePeople) -> Response:
    groups = listing.group_names(visit.actor)
    return visit.page("people/edit.html", person=None, groups=groups, namesakes=namesakes(visit))


@router.post("/people/new")
def add(visit: may.ChangePeople, form: Annotated[PersonForm, Form()]) -> Response:
    added = api.add_person(visit, api.NewPerson(**form.fields, namesake=form.namesake))
    return visit.redirect(f"/people/{added.id}", f"{added.name} is added.")


@router.get("/people/{person_id}")
def person_page(visit: may.Read, person_id: PersonId) -> Response:
    actor, profile = visit.actor, profile_of(visit, person_id)
    person = PersonOut.of(profile)
    return visit.page(
        "people/person.html",
        person=person,
        record=profile.record,
        hours=hours.in_words(profile.record.hours),
        unconfirmed=people.may_still_admit(actor, profile.person) if person.revoked_at else [],
        events=browsing.page(actor, browsing.Choice(person=person.id), RECENT).items,
    )


@router.get("/people/{person_id}/edit")
def edit_page(visit: may.ChangePeople, person_id: PersonId) -> Response:
    person, groups = api.get_person(visit, person_id), listing.group_names(visit.actor)
    return visit.page("people/edit.html", person=person, groups=groups, namesakes=[])


@router.post("/people/{person_id}/edit")
def save(
    visit: may.ChangePeople, person_id: PersonId, form: Annotated[PersonForm, Form()]
) -> Response:
    change = api.PersonChange(**form.fields, version=form.version)
    return visit.redirect(f"/people/{api.change_person(visit, person_id, change).id}", "Saved.")
