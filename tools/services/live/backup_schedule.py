"""A backup every night, made by the server."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import BaseModel

from tools.common.errors import ConflictError, InvalidError, SiteError
from tools.services import backups
from tools.services.actor import Actor
from tools.site.db import settings
from tools.site.doors import identity
from tools.site.privacy import audit, backup

HOUR = 3  # of the site's night. If the server is off then, it makes the backup when it starts.
RETRY = timedelta(hours=1)
KEPT, MOST_KEPT = 14, 365
PLAN, HISTORY = "backup_plan", "backup_history"


class _Plan(BaseModel):
    folder: str
    passphrase: str
    keep: int


class _History(BaseModel):
    files: list[str] = []  # the oldest first. No other file is ever deleted.
    made_at: datetime | None = None
    failed_at: datetime | None = None
    failure: str | None = None


@dataclass(frozen=True)
class Schedule:
    """All but the passphrase, which is never shown."""

    folder: str | None  # None while there are no nightly backups
    keep: int
    made_at: datetime | None
    failure: str | None  # of the last attempt

    @property
    def choices(self) -> object:
        """What an admin edits, and may not overwrite unawares."""
        return self.folder, self.keep


def schedule(actor: Actor) -> Schedule:
    plan, history = settings.load(actor.store, PLAN, _Plan), _history(actor)
    if not plan:
        return Schedule(None, KEPT, history.made_at, None)
    return Schedule(plan.folder, plan.keep, history.made_at, history.failure)


def set_schedule(actor: Actor, folder: str, passphrase: str | None, keep: int = KEPT) -> Schedule:
    """With no passphrase, the present one stays."""
    store, place = actor.store, _usable_folder(actor, folder)
    if not 1 <= keep <= MOST_KEPT:
        raise InvalidError(f"keep from 1 to {MOST_KEPT} backups")
    with store.writing():
        before = settings.load(store, PLAN, _Plan)
        passphrase = backup.clean_passphrase(passphrase or (before.passphrase if before else ""))
        settings.save(store, PLAN, _Plan(folder=str(place), passphrase=passphrase, keep=keep))
        is_new = not before or (before.folder, before.passphrase) != (str(place), passphrase)
        if (history := _history(actor)).failure or is_new:
            settings.save(store, HISTORY, _History(files=history.files))  # so that one is due
        audit.record(store, "backup schedule", on=True, keep=keep)
    return schedule(actor)


def end_schedule(actor: Actor) -> None:
    with (store := actor.store).writing():
        settings.save(store, PLAN, None)
        audit.record(store, "backup schedule", on=False)


def back_up_if_due(actor: Actor) -> None:
    """A failure is kept in the schedule, and tried again in an hour."""
    if not (plan := settings.load(actor.store, PLAN, _Plan)):
        return
    history, now = _history(actor), datetime.now(UTC)
    local = now.astimezone(identity.chosen_zone(actor.store))
    night = (local - timedelta(hours=HOUR)).replace(hour=HOUR, minute=0, second=0, microsecond=0)
    if history.made_at and night <= history.made_at <= now:
        return
    if history.failed_at and now - RETRY < history.failed_at <= now:
        return
    try:
        made = backups.back_up(actor, _usable_folder(actor, plan.folder), plan.passphrase)
        history.files = [*(file for file in history.files if file != str(made)), str(made)]
        history.made_at, history.failed_at, history.failure = now, None, None
        while len(history.files) > plan.keep:
            if (oldest := Path(history.files[0])).parent == made.parent:
                oldest.unlink(missing_ok=True)
            del history.files[0]
    except (SiteError, OSError) as error:
        history.failed_at, history.failure = now, str(error)
    with actor.store.writing():
        if settings.load(actor.store, PLAN, _Plan) != plan:  # it was changed meanwhile
            history = _History(files=history.files)
        settings.save(actor.store, HISTORY, history)


def _history(actor: Actor) -> _History:
    return settings.load(actor.store, HISTORY, _History) or _History()


def _usable_folder(actor: Actor, folder: str) -> Path:
    place = Path(folder.strip())
    try:
        found = place.is_absolute() and place.is_dir()
    except OSError:
        found = False
    if not found:
        raise InvalidError("the server has no such folder: give the whole path of one that exists")
    if place.resolve().is_relative_to(actor.store.folder.resolve()):
        raise ConflictError("a backup in the site's own folder would be lost with it")
    return place
