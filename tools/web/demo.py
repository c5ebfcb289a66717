"""The routes that only a demo's console has: its way in, and its buttons."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Form
from starlette.responses import Response

from tools.common.errors import NotFoundError
from tools.services.console.demo import Caller, Demo
from tools.web import may
from tools.web.core.routing import page_router
from tools.web.core.shapes import Number
from tools.web.pages.login import begin_session


def routes_of(demo: Demo) -> APIRouter:
    router = page_router()

    @router.get("/demo/{secret}")
    def enter(visit: may.Anyone, secret: str) -> Response:
        if not secrets.compare_digest(secret.encode(), demo.secret.encode()):
            raise NotFoundError("this link is not the one that the running demo printed")
        return begin_session(visit, demo.admin, "/")

    @router.post("/demo/doors/{number}")
    def send(visit: may.Unlock, number: Number, caller: Annotated[Caller, Form()]) -> Response:
        demo.building.send(caller, number)
        return visit.back()

    return router
