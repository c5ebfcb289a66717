"""The page that connects the site to Home Assistant."""

from typing import Annotated

from fastapi import Form
from pydantic import ConfigDict
from starlette.responses import Response

from tools.web import may
from tools.web.api import mqtt as api
from tools.web.core.routing import page_router

router = page_router()


class BrokerForm(api.BrokerChange):
    model_config = ConfigDict(extra="ignore")  # every form has hidden fields


@router.get("/mqtt")
def mqtt_page(visit: may.Configure) -> Response:
    return visit.page("mqtt.html", mqtt=api.Mqtt.of(visit))


@router.post("/mqtt")
def set_broker(visit: may.Configure, form: Annotated[BrokerForm, Form()]) -> Response:
    api.set_broker(visit, form)
    return visit.redirect("/mqtt", "Saved.")


@router.post("/mqtt/off")
def turn_off(visit: may.Configure) -> Response:
    api.turn_off(visit)
    return visit.redirect("/mqtt", "The doors are no longer published.")
