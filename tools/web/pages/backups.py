"""The page of nightly backups."""

from typing import Annotated

from fastapi import Form
from pydantic import ConfigDict
from starlette.responses import Response

from tools.common.errors import InvalidError
from tools.services.live.backup_schedule import HOUR, MOST_KEPT
from tools.web import may
from tools.web.api import backups as api
from tools.web.core.routing import page_router

router = page_router()


class ScheduleForm(api.ScheduleChange):
    model_config = ConfigDict(extra="ignore")  # every form has hidden fields
    again: str | None = None


@router.get("/backups")
def backups_page(visit: may.Configure) -> Response:
    backups = api.get_schedule(visit)
    return visit.page("backups.html", backups=backups, hour=HOUR, most=MOST_KEPT)


@router.post("/backups")
def set_schedule(visit: may.Configure, form: Annotated[ScheduleForm, Form()]) -> Response:
    if (form.passphrase or "") != (form.again or ""):
        raise InvalidError("the two passphrases are not the same")
    api.set_schedule(visit, form)
    return visit.redirect("/backups", "Saved.")


@router.post("/backups/off")
def end_schedule(visit: may.Configure) -> Response:
    api.end_schedule(visit)
    return visit.redirect(
        "/backups", "There are no more nightly backups. Those that were made stay."
    )
