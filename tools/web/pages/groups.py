"""The pages of groups and their hours."""

from typing import Annotated

from fastapi import Form
from starlette.responses import Response

from tools.common.names import name_some, show_id
from tools.services import doors, groups, people
from tools.services.rules.hours import in_words
from tools.web import may
from tools.web.api import groups as api
from tools.web.core.routing import page_router
from tools.web.core.shapes import Number, Paging

router = page_router()
Text = Annotated[str, Form()]
Doors = Annotated[list[str], Form(alias="doors", default_factory=list)]


@router.get("/groups")
def groups_page(visit: may.Read) -> Response:
    listed = groups.summaries(visit.actor)
    return visit.page("groups/list.html", groups=listed, in_words=in_words, name_some=name_some)


@router.get("/groups/new")
def new_group_page(visit: may.Configure) -> Response:
    return visit.page("groups/new.html", doors=doors.every_door(visit.actor))


@router.post("/groups")
def add_group(visit: may.Configure, name: Text, hours: Text, chosen: Doors) -> Response:
    group = api.add_group(visit, api.NewGroup(name=name, hours=hours, doors=chosen))
    return visit.redirect(f"/groups/{group.id}", f"{group.name} is added.")


@router.get("/groups/{number}")
def group_page(visit: may.Read, number: Number, paging: Paging) -> Response:
    summary = groups.get(visit.actor, number)
    everyone = next(one for one in groups.summaries(visit.actor) if one.is_everyone)
    return visit.page(
        "groups/group.html",
        group=api.GroupOut.of(summary),
        is_everyone=summary.is_everyone,
        open_doors=name_some([] if summary.is_everyone else everyone.doors),
        members=api.list_members(visit, number, paging),
        doors=doors.every_door(visit.actor),
    )


@router.post("/groups/{number}")
def edit_group(
    visit: may.Configure,
    number: Number,
    hours: Text,
    chosen: Doors,
    version: Text,
    name: Annotated[str | None, Form()] = None,
) -> Response:
    change = api.GroupChange(name=name, hours=hours, doors=chosen, version=version)
    group = api.change_group(visit.actor, number, change)
    return visit.redirect(f"/groups/{number}", f"{group.name} is saved.")


@router.post("/groups/{number}/remove")
def remove_group(visit: may.Configure, number: Number) -> Response:
    group, admissions = groups.remove(visit.actor, groups.get(visit.actor, number).group.name)
    if shut := name_some([door for door, admitted in admissions.items() if not admitted]):
        visit.tell(f"These doors now admit no group: {shut}.", "warn")
    return visit.redirect("/groups", f"{group.name} is removed.")


@router.post("/groups/{number}/join")
def join_group(visit: may.ChangePeople, number: Number, who: Text) -> Response:
    person = people.find(visit.actor, who)
    api.join_group(visit, number, show_id(person.id))
    return visit.back(f"{person.name} is now a member.")


@router.post("/groups/{number}/leave")
def leave_group(visit: may.ChangePeople, number: Number, who: Text) -> Response:
    person = people.find(visit.actor, who)
    api.leave_group(visit, number, show_id(person.id))
    return visit.back(f"{person.name} is no longer a member.")
