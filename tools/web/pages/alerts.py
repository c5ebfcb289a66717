"""The pages on which an admin says who is alerted."""

from typing import Annotated

from fastapi import Form
from starlette.responses import Response

from tools.services.alerts import standing, targets
from tools.services.alerts.kinds import KINDS
from tools.web import may
from tools.web.api import alerts as api
from tools.web.core.routing import page_router
from tools.web.core.shapes import Number

router = page_router()
Text = Annotated[str, Form(max_length=10_000)]
Kinds = Annotated[list[str], Form(default_factory=list, max_length=100)]
Ticked = Annotated[bool, Form()]
SHOWN = 20


@router.get("/alerts")
def alerts_page(visit: may.Configure) -> Response:
    recipients, alerts = targets.every_target(visit.actor), standing.alerts(visit.actor, SHOWN)
    return visit.page("alerts/list.html", recipients=recipients, alerts=alerts, kinds=KINDS)


@router.get("/alerts/new")
def new_recipient_page(visit: may.Configure) -> Response:
    return visit.page("alerts/recipient.html", recipient=None, kinds=KINDS)


@router.post("/alerts/new")
def add_recipient(
    visit: may.Configure, name: Text, address: Text, kinds: Kinds, names: Ticked = False
) -> Response:
    added = targets.add(visit.actor, name, address, kinds, names=names)
    return visit.redirect("/alerts", f"Alerts now go to {added.name}. Send a test to be sure.")


@router.get("/alerts/{number}")
def recipient_page(visit: may.Configure, number: Number) -> Response:
    recipient = api.Recipient.of(targets.find(visit.actor, number))
    return visit.page("alerts/recipient.html", recipient=recipient, kinds=KINDS)


@router.post("/alerts/{number}")
def change_recipient(
    visit: may.Configure,
    number: Number,
    name: Text,
    version: Text,
    kinds: Kinds,
    address: Text = "",
    names: Ticked = False,
) -> Response:
    body = api.RecipientChange(
        name=name, address=address, kinds=kinds, names=names, version=version
    )
    return visit.redirect("/alerts", f"{api.save(visit, number, body).name} is saved.")


@router.post("/alerts/{number}/test")
def send_test(visit: may.Configure, number: Number) -> Response:
    targets.send_test(visit.actor, number)
    name = targets.find(visit.actor, number).name
    return visit.redirect("/alerts", f"The test was sent to {name}. See that it has arrived.")


@router.post("/alerts/{number}/remove")
def remove_recipient(visit: may.Configure, number: Number) -> Response:
    targets.remove(visit.actor, number)
    return visit.redirect("/alerts", "The recipient is removed.")
