"""Finding, adding and changing people."""

from typing import Annotated, Any

from fastapi import Query
from pydantic import Field
from starlette.responses import Response

from tools.common.names import show_id
from tools.services import people, roster
from tools.services.console import edits
from tools.services.directory import listing, typed
from tools.services.directory.listing import Filter, Standing
from tools.services.subject_export import download_subject
from tools.web import may
from tools.web.api.people.shapes import WHEN, PersonId, PersonOut, download, profile_of
from tools.web.core.routing import api_router
from tools.web.core.shapes import Body, Page, Paging, Window
from tools.web.core.visit import Visit

router = api_router("People")
Text = Annotated[
    str, Query(max_length=200, description="Part of a name, a staff number, a card or an id.")
]


class Fields(Body):
    """Null clears a field."""

    staff_number: str | None = None
    card: int | str | None = None
    groups: list[str] = Field([], max_length=1000)
    first_day: str | None = Field(None, description=WHEN)
    last_day: str | None = Field(None, description=WHEN)
    hours: str | None = Field(None, description='Such as "Mon-Fri 08:00-18:00", or "always".')
    consent: str | None = Field(None, description="The day on which they agreed, or today.")
    unlock_seconds: int | str | None = None

    def read(self, visit: Visit) -> dict[str, Any]:
        """Those that were sent, as a record holds them."""
        sent = self.model_dump(exclude_unset=True, exclude={"namesake", "version"})
        groups = {"groups": tuple(sent.pop("groups"))} if "groups" in sent else {}
        texts = {key: None if value is None else str(value) for key, value in sent.items()}
        return typed.fields(visit.actor, texts) | groups


class NewPerson(Fields):
    name: str
    namesake: bool = Field(False, description="This is someone else, though a name is like it.")


class PersonChange(Fields):
    name: str = ""
    version: str | None = Field(None, description="Refuse the change if this is out of date.")


def find_page(visit: Visit, wanted: Filter, window: Window) -> Page[PersonOut]:
    found, total = listing.browse(visit.actor, wanted, window.offset, window.limit)
    return window.page([PersonOut.of(one) for one in found], total)


@router.get("/people")
def list_people(
    visit: may.Read,
    paging: Paging,
    q: Text = "",
    group: str | None = None,
    status: Standing | None = None,
) -> Page[PersonOut]:
    """By name. Visitors are among them."""
    return find_page(visit, Filter(q, group, status), paging)


@router.post("/people", status_code=201)
def add_person(visit: may.ChangePeople, body: NewPerson) -> PersonOut:
    fields = body.read(visit)
    person, _ = people.add(visit.actor, fields.pop("name"), fields, namesake=body.namesake)
    return get_person(visit, show_id(person.id))


@router.get("/people.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def export_people(visit: may.ChangePeople) -> Response:
    """A spreadsheet that can be edited and imported again. It holds no palms and no visitors."""
    return download(roster.download(visit.actor), f"people-{visit.actor.today}.csv", "text/csv")


@router.get("/people/{person_id}")
def get_person(visit: may.Read, person_id: PersonId) -> PersonOut:
    return PersonOut.of(profile_of(visit, person_id))


@router.patch("/people/{person_id}")
def change_person(visit: may.ChangePeople, person_id: PersonId, body: PersonChange) -> PersonOut:
    """Only the fields that are sent change. Only an admin can change a revoked person."""
    actor, fields = visit.actor, body.read(visit)
    with edits.unchanged(actor, body.version, lambda: profile_of(visit, person_id).editable):
        people.change(actor, people.find(actor, person_id), fields)
        return get_person(visit, person_id)


@router.get(
    "/people/{person_id}/data",
    response_class=Response,
    responses={200: {"content": {"application/zip": {}}}},
)
def export_personal_data(visit: may.SeeImages, person_id: PersonId) -> Response:
    """All that the site holds about them: record, images, events and audit trail."""
    person = people.find(visit.actor, person_id)
    name = f"{show_id(person.id)}.zip"
    return download(download_subject(visit.actor, person), name, "application/zip")
