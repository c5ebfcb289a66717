"""Groups: their hours, their doors and their members."""

from pydantic import BaseModel, Field

from tools.common.names import show_id
from tools.services import groups
from tools.services.actor import Actor
from tools.services.console import edits
from tools.services.rules.hours import parse_hours, show_hours
from tools.web import may
from tools.web.api.doors import HOURS, Change
from tools.web.core.routing import api_router
from tools.web.core.shapes import Body, Number, Page, Paging

router = api_router("Groups")


class GroupOut(BaseModel):
    id: int
    name: str
    hours: str
    doors: list[str] = Field(description="Those that admit it.")
    members: int
    version: str

    @classmethod
    def of(cls, summary: groups.Summary) -> "GroupOut":
        group = summary.group
        return cls(
            id=group.id,
            name=group.name,
            hours=show_hours(group.hours),
            doors=summary.doors,
            members=summary.size,
            version=edits.version_of(_editable(summary)),
        )


class NewGroup(Body):
    name: str
    hours: str = Field("always", description=HOURS)
    doors: list[str] = Field([], max_length=1000)


class GroupChange(Change):
    name: str | None = None
    hours: str | None = Field(None, description=HOURS)
    doors: list[str] | None = Field(None, max_length=1000)


class Member(BaseModel):
    id: str
    name: str
    staff_number: str | None
    revoked: bool


def _editable(summary: groups.Summary) -> object:
    """Someone who joins meanwhile is no conflict."""
    return summary.group, summary.doors


def change_group(actor: Actor, number: int, body: GroupChange) -> GroupOut:
    with edits.unchanged(actor, body.version, lambda: _editable(groups.get(actor, number))):
        old = groups.get(actor, number)
        name = old.group.name if body.name is None else body.name
        hours = old.group.hours if body.hours is None else parse_hours(body.hours)
        doors = old.doors if body.doors is None else body.doors
        return GroupOut.of(groups.change(actor, old.group, name, hours, doors))


@router.get("/groups")
def list_groups(visit: may.Read, paging: Paging) -> Page[GroupOut]:
    return paging.cut([GroupOut.of(one) for one in groups.summaries(visit.actor)])


@router.post("/groups", status_code=201)
def add_group(visit: may.Configure, body: NewGroup) -> GroupOut:
    return GroupOut.of(groups.create(visit.actor, body.name, parse_hours(body.hours), body.doors))


@router.get("/groups/{number}")
def get_group(visit: may.Read, number: Number) -> GroupOut:
    return GroupOut.of(groups.get(visit.actor, number))


@router.patch("/groups/{number}")
def edit_group(visit: may.Configure, number: Number, body: GroupChange) -> GroupOut:
    return change_group(visit.actor, number, body)


@router.delete("/groups/{number}", status_code=204)
def remove_group(visit: may.Configure, number: Number) -> None:
    groups.remove(visit.actor, groups.get(visit.actor, number).group.name)


@router.get("/groups/{number}/members")
def list_members(visit: may.Read, number: Number, paging: Paging) -> Page[Member]:
    summary = groups.get(visit.actor, number)
    members = [
        Member(
            id=show_id(one.id), name=one.name, staff_number=one.staff_number, revoked=one.revoked
        )
        for one in groups.some_members(visit.actor, summary.group, paging.offset, paging.limit)
    ]
    return paging.page(members, summary.size)


@router.put("/groups/{number}/members/{person}", status_code=204)
def join_group(visit: may.ChangePeople, number: Number, person: str) -> None:
    groups.join(visit.actor, groups.get(visit.actor, number).group.name, [person])


@router.delete("/groups/{number}/members/{person}", status_code=204)
def leave_group(visit: may.ChangePeople, number: Number, person: str) -> None:
    groups.leave(visit.actor, groups.get(visit.actor, number).group.name, [person])
