"""Alerts, and their recipients."""

from typing import Annotated

from pydantic import BaseModel, Field

from tools.services.alerts import standing, targets
from tools.services.alerts.kinds import KINDS
from tools.services.alerts.standing import Alert
from tools.services.alerts.targets import Target
from tools.services.console import edits
from tools.web import may
from tools.web.core.routing import api_router
from tools.web.core.shapes import Body, Number, Page, Paging
from tools.web.core.visit import Visit

router = api_router("Alerts")
ADDRESS = "An address that apprise knows, or a webhook's. It is never shown again."


class Choices(Body):
    name: str
    kinds: Annotated[list[str], Field(max_length=100)] | None = Field(
        None, description=f"All, unless given. Of: {', '.join(KINDS)}."
    )
    names: bool = Field(False, description="Whether its messages name people.")


class NewRecipient(Choices):
    address: str = Field(description=ADDRESS)


class RecipientChange(Choices):
    address: str | None = Field(None, description=f"{ADDRESS} Unless it is given, it stays.")
    version: str | None = Field(None, description="Refuse the change if this is out of date.")


class Recipient(BaseModel):
    id: int
    name: str
    service: str
    kinds: list[str]
    names: bool
    failure: str | None = Field(description="Why the last message was not delivered.")
    waiting: int = Field(description="How many messages have yet to be delivered.")
    version: str

    @classmethod
    def of(cls, target: Target) -> "Recipient":
        return cls(**vars(target), version=edits.version_of(target.choices))


@router.get("/alerts")
def list_alerts(visit: may.Read, paging: Paging) -> Page[Alert]:
    """Those that stand, and then those of the last 90 days."""
    found = standing.alerts(visit.actor, paging.limit, paging.offset)
    return paging.page(found, standing.count(visit.actor))


@router.get("/alerts/recipients")
def list_recipients(visit: may.Configure, paging: Paging) -> Page[Recipient]:
    return paging.cut([Recipient.of(one) for one in targets.every_target(visit.actor)])


@router.post("/alerts/recipients", status_code=201)
def add_recipient(visit: may.Configure, body: NewRecipient) -> Recipient:
    added = targets.add(visit.actor, body.name, body.address, body.kinds, names=body.names)
    return Recipient.of(added)


@router.put("/alerts/recipients/{number}")
def change_recipient(visit: may.Configure, number: Number, body: RecipientChange) -> Recipient:
    return Recipient.of(save(visit, number, body))


@router.post("/alerts/recipients/{number}/test", status_code=204)
def send_test(visit: may.Configure, number: Number) -> None:
    """Answers 409 if the message is not delivered."""
    targets.send_test(visit.actor, number)


@router.delete("/alerts/recipients/{number}", status_code=204)
def remove_recipient(visit: may.Configure, number: Number) -> None:
    targets.remove(visit.actor, number)


def save(visit: Visit, number: int, body: RecipientChange) -> Target:
    actor = visit.actor
    with edits.unchanged(actor, body.version, lambda: targets.find(actor, number).choices):
        return targets.change(actor, number, body.name, body.address, body.kinds, names=body.names)
