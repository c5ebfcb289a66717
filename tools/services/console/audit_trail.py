"""The audit trail, a page at a time and in words."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from tools.common.names import parse_id
from tools.services import doors
from tools.services.actor import Actor
from tools.site.people import people
from tools.site.privacy import audit

# An action that is missing here is shown by its own name.
WORDS = {
    "account add": "Added an account",
    "account password": "Set their password",
    "account remove": "Removed an account",
    "account reset": "Made a new link for an account",
    "account role": "Changed an account's role",
    "adopt revocation": "Took over a revocation that a door held",
    "alerts add": "Added a recipient of alerts",
    "alerts change": "Changed a recipient of alerts",
    "alerts remove": "Removed a recipient of alerts",
    "alerts test": "Sent a test alert",
    "backup": "Made a backup",
    "backup schedule": "Changed the nightly backups",
    "door add": "Installed a door",
    "door clear-alarms": "Cleared the alarms",
    "door configure": "Changed a door's set-up",
    "door groups": "Changed whom a door admits",
    "door hold-open": "Changed whether a door is held open",
    "door lock-today": "Changed whether a door stays locked today",
    "door lockdown": "Locked a door down",
    "door mode": "Changed what a door asks for",
    "door pair": "Paired a door",
    "door remove": "Removed a door",
    "door rename": "Renamed a door",
    "door schedule": "Changed a door's opening hours",
    "door time-zone": "Set the time zone",
    "door unlock": "Unlocked a door",
    "enroll": "Enrolled a palm",
    "erase": "Erased a person",
    "group add": "Added a group",
    "group hours": "Changed a group's hours",
    "group remove": "Removed a group",
    "group rename": "Renamed a group",
    "holiday add": "Added a holiday",
    "holiday import": "Chose a calendar of holidays",
    "holiday remove": "Removed a holiday",
    "import answers": "Answered an import's questions",
    "init": "Made the site",
    "logs import": "Imported a door's log",
    "logs pull": "Fetched a door's log",
    "mqtt": "Changed the link to Home Assistant",
    "people add": "Added a person",
    "people export": "Exported the list of people",
    "people groups": "Changed a person's groups",
    "people import": "Imported people",
    "people merge": "Joined two records",
    "people pin": "Changed a person's PIN",
    "people remove-palm": "Removed a palm",
    "people rename": "Renamed a person",
    "people set": "Changed a person's record",
    "personal data export": "Exported a person's data",
    "purge": "Deleted what was past its time",
    "purge person": "Erased a person who had left",
    "push": "Updated a door",
    "reinstate": "Reinstated a person",
    "rekey": "Changed the site's key",
    "repair": "Repaired the site",
    "restore": "Restored a backup",
    "revoke": "Revoked a person",
    "set clock": "Set a door's clock",
    "settings": "Changed a setting",
    "stick read": "Read a door's USB stick",
    "token add": "Added a token",
    "token remove": "Removed a token",
    "train": "Trained the site's model",
    "view images": "Looked at a person's images",
    "visitor add": "Added a visitor",
}


@dataclass(frozen=True)
class AuditEntry:
    at: str
    operator: str  # an account, "token:NAME", or the user of the computer who ran a command
    action: str
    door: str | None
    person: str | None
    details: dict[str, Any]
    name: str | None  # None once they are erased
    text: str


def newest(
    actor: Actor,
    offset: int,
    limit: int,
    *,
    who: str | None = None,
    door: str | None = None,
    operator: str | None = None,
    since: date | None = None,
) -> tuple[list[AuditEntry], int]:
    """Some entries, newest first, and how many fit. `who` may be the id of someone erased."""
    store, person, start = actor.store, None, None
    if who is not None and (person := parse_id(who)) is None:
        person = people.find(store, who).id
    if since and since.year > 1970:
        start = datetime.combine(since, time(), doors.time_zone(actor)).astimezone(UTC)
    with store.reading():
        found, total = audit.newest(
            store, audit.Choice(person, door, start, operator), offset, limit
        )
    return [AuditEntry(**entry, text=_words(entry)) for entry in found], total


def operators(actor: Actor) -> list[str]:
    return audit.operators(actor.store)


def _words(entry: dict[str, Any]) -> str:
    action, details = entry["action"], entry["details"]
    text = WORDS.get(action, action.replace("_", " ").capitalize())
    if action == "door lockdown" and details.get("on") is False:
        text = "Lifted a lockdown"
    return f"{text} (not confirmed by the door)" if details.get("done") is False else text
