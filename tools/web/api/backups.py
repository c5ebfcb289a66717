"""Nightly backups."""

from datetime import datetime

from pydantic import BaseModel, Field

from tools.services.console import edits
from tools.services.live import backup_schedule
from tools.services.live.backup_schedule import KEPT, MOST_KEPT, Schedule
from tools.web import may
from tools.web.core.routing import api_router
from tools.web.core.shapes import Body

router = api_router("Backups")


class ScheduleChange(Body):
    folder: str = Field(description="The whole path of a folder on the server.")
    passphrase: str | None = Field(None, description="Unless it is given, it stays. Never shown.")
    keep: int = Field(KEPT, ge=1, le=MOST_KEPT)
    version: str | None = Field(None, description="Refuse the change if this is out of date.")


class Backups(BaseModel):
    folder: str | None = Field(description="Null while there are no nightly backups.")
    keep: int
    made_at: datetime | None
    failure: str | None = Field(description="Of the last attempt.")
    version: str

    @classmethod
    def of(cls, schedule: Schedule) -> "Backups":
        return cls(**vars(schedule), version=edits.version_of(schedule.choices))


@router.get("/backups")
def get_schedule(visit: may.Configure) -> Backups:
    return Backups.of(backup_schedule.schedule(visit.actor))


@router.put("/backups")
def set_schedule(visit: may.Configure, body: ScheduleChange) -> Backups:
    """The server makes one at once if the folder or the passphrase is new, or the last failed."""
    actor = visit.actor
    with edits.unchanged(actor, body.version, lambda: backup_schedule.schedule(actor).choices):
        saved = backup_schedule.set_schedule(actor, body.folder, body.passphrase, body.keep)
    return Backups.of(saved)


@router.delete("/backups", status_code=204)
def end_schedule(visit: may.Configure) -> None:
    """The files that have been made stay."""
    backup_schedule.end_schedule(visit.actor)
