"""The page of the audit trail."""

from datetime import date
from typing import Literal

from starlette.responses import Response

from tools.common.errors import SiteError, notice_of
from tools.services import doors
from tools.services.console import audit_trail
from tools.web import may
from tools.web.api.audit import list_audit_entries
from tools.web.core.routing import page_router
from tools.web.core.shapes import Paging

router = page_router()


@router.get("/audit")
def audit_page(
    visit: may.Read,
    paging: Paging,
    person: str = "",
    door: str = "",
    operator: str = "",
    since: date | Literal[""] = "",
) -> Response:
    try:
        page = list_audit_entries(
            visit, paging, person.strip() or None, door or None, operator or None, since or None
        )
    except SiteError as error:
        visit.tell(notice_of(error))
        page = paging.page([], 0)
    return visit.page(
        "audit.html",
        page=page,
        chosen={"person": person, "door": door, "operator": operator, "since": since},
        doors=[one.name for one in doors.every_door(visit.actor)],
        operators=audit_trail.operators(visit.actor),
    )
