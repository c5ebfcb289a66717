"""Where alerts go. An address holds a password or a token, so it is never shown again."""

import json
import logging
import re
import time
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from tools.common.errors import ConflictError, InvalidError, NotFoundError
from tools.common.names import new_name
from tools.services.actor import Actor
from tools.services.alerts import standing
from tools.services.alerts.kinds import KINDS
from tools.site.db.store import Store
from tools.site.privacy import audit

if TYPE_CHECKING:
    from apprise import NotifyBase

MOST, LONGEST_ADDRESS = 20, 2000
PATIENCE = 60  # seconds for a service to take a message
SELECT = """SELECT id, name, service, left_out, names, failure,
    (SELECT count(*) FROM alert_outbox WHERE target = alert_targets.id) FROM alert_targets"""


@dataclass(frozen=True)
class Target:
    id: int
    name: str
    service: str  # such as Slack
    kinds: list[str]
    names: bool  # whether its messages name people
    failure: str | None  # why the last message was not delivered
    waiting: int  # messages

    @property
    def choices(self) -> object:
        """What an admin edits, and may not overwrite unawares."""
        return self.name, self.service, self.kinds, self.names


def every_target(actor: Actor) -> list[Target]:
    return [
        Target(id, name, service, _others(json.loads(left_out)), bool(names), failure, waiting)
        for id, name, service, left_out, names, failure, waiting in actor.store.db.execute(SELECT)
    ]


def find(actor: Actor, id: int) -> Target:
    if found := next((one for one in every_target(actor) if one.id == id), None):
        return found
    raise NotFoundError("there is no such recipient of alerts")


def add(
    actor: Actor, name: str, address: str, kinds: Collection[str] | None, *, names: bool = False
) -> Target:
    """With no `kinds` it gets them all. It is sent the alerts that stand now."""
    service = _service(address)
    with (store := actor.store).writing():
        if len(every_target(actor)) >= MOST:
            raise ConflictError(f"alerts can go to at most {MOST} recipients")
        row = _free_name(actor, name), address.strip(), service, _left_out(kinds), names
        (id,) = store.db.execute(
            """INSERT INTO alert_targets (name, address, service, left_out, names, added_at)
            VALUES (?, ?, ?, ?, ?, ?) RETURNING id""",
            (*row, time.time()),
        ).fetchone()
        for (alert,) in store.db.execute(
            "SELECT id FROM alerts WHERE cleared_at IS NULL"
        ).fetchall():
            standing.queue(store, alert, cleared=False, target=id)
        audit.record(store, "alerts add", target=id, service=service, names=names)
        return find(actor, id)


def change(
    actor: Actor,
    id: int,
    name: str,
    address: str | None,
    kinds: Collection[str] | None,
    *,
    names: bool,
) -> Target:
    """With no address the present one stays. What is waiting goes to the new one."""
    service = _service(address) if address else None
    with (store := actor.store).writing():
        find(actor, id)
        update = "UPDATE alert_targets SET name = ?, left_out = ?, names = ? WHERE id = ?"
        store.db.execute(update, (_free_name(actor, name, id), _left_out(kinds), names, id))
        if address:
            update = "UPDATE alert_targets SET address = ?, service = ?, failure = NULL"
            store.db.execute(f"{update} WHERE id = ?", (address.strip(), service, id))
        audit.record(store, "alerts change", target=id, new_address=bool(address), names=names)
        return find(actor, id)


def remove(actor: Actor, id: int) -> None:
    with (store := actor.store).writing():
        service = find(actor, id).service
        store.db.execute("DELETE FROM alert_targets WHERE id = ?", (id,))
        audit.record(store, "alerts remove", target=id, service=service)


def send_test(actor: Actor, id: int) -> None:
    """Raises ConflictError if it is not delivered."""
    target = find(actor, id)
    body = "This is a test. Alerts about your doors will arrive here."
    failure = deliver(actor.store, id, "Palmgate: a test", body, "info")
    with (store := actor.store).writing():
        audit.record(store, "alerts test", target=id, delivered=not failure)
        if not failure:  # so that what is waiting goes at once
            store.db.execute("UPDATE alert_targets SET failure = NULL WHERE id = ?", (id,))
    if failure:
        raise ConflictError(f"the test did not reach {target.name}: {failure}")


def deliver(store: Store, id: int, title: str, body: str, tone: str) -> str | None:
    """Returns why it failed, if it did. `tone` is info, warning or success."""
    import apprise

    row = store.db.execute("SELECT address FROM alert_targets WHERE id = ?", (id,)).fetchone()
    if not row:
        return "it has been removed"
    try:
        sender = apprise.Apprise([_plugin(row[0])])
    except InvalidError as error:
        return str(error)
    with sender.notify(body, title, tone, apprise.NotifyFormat.TEXT, timeout=PATIENCE) as result:
        if result:
            return None
        said = " ".join(entry.message for entry in result.logs())
    # Only a number is passed on: the library's own words may quote the address.
    if status := re.search(r"error=(\d{3})\b", said):
        return f"the service answered with error {status[1]}"
    return "the service could not be reached, or refused the message"


@cache
def prepare() -> None:
    """Load apprise and its services, for which the first alert should not have to wait."""
    import apprise

    logging.getLogger("apprise").propagate = False  # it logs parts of addresses
    apprise.Apprise.instantiate("json://localhost")


def _plugin(address: str) -> "NotifyBase":
    """A web address of no service that apprise knows is a webhook, which is posted JSON."""
    import apprise

    prepare()
    address, asset = address.strip(), apprise.AppriseAsset(app_id="Palmgate", async_mode=False)
    if len(address) <= LONGEST_ADDRESS and address.isprintable():
        for form in (address, re.sub("^http", "json", address, flags=re.IGNORECASE)):
            if (plugin := apprise.Apprise.instantiate(form, asset)) is not None:
                return plugin
    raise InvalidError(
        "that is not an address for alerts: one begins with its service, as https:// or mailtos://"
    )


def _service(address: str) -> str:
    name = str(_plugin(address).service_name)
    return "Webhook" if name == "JSON" else name


def _free_name(actor: Actor, name: str, own: int | None = None) -> str:
    name = new_name(name)
    if any(one.name == name and one.id != own for one in every_target(actor)):
        raise ConflictError(f"there is already a recipient called {name}")
    return name


def _others(kinds: Collection[str]) -> list[str]:
    return [kind for kind in KINDS if kind not in kinds]


def _left_out(kinds: Collection[str] | None) -> str:
    """What it does not want is stored, so that it gets the kinds of later releases."""
    if kinds is not None and (not kinds or set(kinds) - KINDS.keys()):
        raise InvalidError("choose at least one kind of alert, and only known ones")
    return json.dumps(_others(kinds or KINDS))
