"""The application: every page and API route, for one console."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from fastapi import APIRouter, FastAPI
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.staticfiles import StaticFiles
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from device.version import VERSION
from tools.web import api, pages
from tools.web.core.console import Console
from tools.web.core.gate import Gate
from tools.web.core.rendering import FOLDER
from tools.web.core.routing import LARGEST_BODY, ExplainTooLarge, answer_error


class Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
        return document


def create_app(console: Console) -> FastAPI:
    app = Application(
        title="Palmgate",
        summary="The people, doors and log of one site.",
        version=VERSION,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=_operation_id,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.console = console
    app.add_exception_handler(HTTPException, answer_error)
    for router in _routers():
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=FOLDER / "static"))
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=LARGEST_BODY)
    app.add_middleware(ExplainTooLarge)
    if console.address.proxy:
        app.add_middleware(ProxyHeadersMiddleware, trusted_hosts=console.address.proxy)
    app.add_middleware(Gate, address=console.address)
    return app


def _routers() -> Iterator[APIRouter]:
    for package in api, pages:
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if router := getattr(import_module(found.name), "router", None):
                yield router


def _operation_id(route: APIRoute) -> str:
    return "_".join([*map(str, route.tags), route.name]).lower().replace(" ", "_")
