"""The audit trail."""

from datetime import date
from typing import Annotated

from fastapi import Query

from tools.services.console import audit_trail
from tools.services.console.audit_trail import AuditEntry
from tools.web import may
from tools.web.core.routing import api_router
from tools.web.core.shapes import Page, Paging

router = api_router("Audit")


@router.get("/audit")
def list_audit_entries(
    visit: may.Read,
    paging: Paging,
    person: Annotated[str | None, Query(description="A name, staff number or id.")] = None,
    door: str | None = None,
    operator: str | None = None,
    since: Annotated[date | None, Query(description="The first day, at the site.")] = None,
) -> Page[AuditEntry]:
    """Who changed what, newest first."""
    found, total = audit_trail.newest(
        visit.actor,
        paging.offset,
        paging.limit,
        who=person,
        door=door,
        operator=operator,
        since=since,
    )
    return paging.page(found, total)
