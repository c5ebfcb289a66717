"""The routers of pages and of the API. A route must say who may use it, or it cannot be made.

Credentials and role are checked before the request's body is read.
"""

import secrets
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tools.common.errors import ForbiddenError
from tools.common.roles import Permit, Role
from tools.services.actor import Actor
from tools.services.console import tokens
from tools.web.core import rendering
from tools.web.core.console import Console
from tools.web.core.forms import Failure, Submission
from tools.web.core.gate import SAFE_METHODS
from tools.web.core.jobs import Notes
from tools.web.core.problems import Problem, problem_of
from tools.web.core.visit import User, Visit, user_of

LARGEST_BODY = 1 << 20  # bytes, unless a route asks for `max_body_size=LARGEST_UPLOAD`
LARGEST_UPLOAD = 200 << 20
MOST_FIELDS, MOST_FILES = 20_000, 100
# An uploaded palm stays in memory, and never reaches the system's temporary folder.
MultiPartParser.spool_max_size = LARGEST_UPLOAD


@dataclass(frozen=True)
class Needs:
    """The dependency that gives a route its visit. None lets anyone in."""

    permit: Permit | None

    async def __call__(self, request: Request) -> Visit:
        visit: Visit = request.state.visit
        return visit


class GuardedRoute(APIRoute):
    @property
    def permit(self) -> Permit | None:
        calls = [one.call for one in self.dependant.dependencies if isinstance(one.call, Needs)]
        if len(calls) != 1:
            raise TypeError(f"{self.path} needs one parameter with a type from tools.web.may")
        return calls[0].permit

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, permit = super().get_route_handler(), self.permit

        async def guarded(request: Request) -> Response:
            stack = ExitStack()
            try:
                visit = await run_in_threadpool(_begin, request, stack, permit)
                if request.method not in SAFE_METHODS:
                    await _check_form(visit)
                return await handle(request)
            except ClientDisconnect:
                return Response(status_code=400)
            except Exception as error:
                return await run_in_threadpool(answer_error, request, error)
            finally:
                stack.close()

        return guarded


def page_router(**options: Any) -> APIRouter:
    return APIRouter(route_class=GuardedRoute, include_in_schema=False, **options)


def api_router(tag: str, **options: Any) -> APIRouter:
    responses: dict[int | str, dict[str, Any]] = {
        "4XX": {"model": Problem, "description": "The request was not carried out."}
    }
    return APIRouter(
        route_class=GuardedRoute, prefix="/api", tags=[tag], responses=responses, **options
    )


def answer_error(request: Request, error: Exception) -> Response:
    problem = problem_of(error)
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if _is_api(request):
        return JSONResponse(problem.model_dump(), problem.status, headers)
    if problem.status == 401:
        wanted = rendering.View(request).here
        query = urlencode({"next": wanted}) if request.method == "GET" and wanted != "/" else ""
        return RedirectResponse(f"/login?{query}".rstrip("?"), 303)
    visit: Visit | None = getattr(request.state, "visit", None)
    if visit and visit.submission:
        return visit.form_again(Failure(visit.submission, problem))
    if visit:
        return visit.page("error.html", problem.status, problem=problem)
    context = {"problem": problem, "user": None}
    page = rendering.render("error.html", rendering.View(request), context)
    return HTMLResponse(page, problem.status, headers)


class ExplainTooLarge:
    """Starlette answers a body past its limit with three words. This answers as for any error."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_too_large = False

        async def send_unless_too_large(message: Message) -> None:
            nonlocal is_too_large
            is_too_large |= message.get("status") == 413
            if not is_too_large:
                await send(message)

        await self.app(scope, receive, send_unless_too_large)
        if is_too_large:
            await answer_error(Request(scope), HTTPException(413))(scope, receive, send)


def _is_api(request: Request) -> bool:
    return str(request.scope["path"]).startswith("/api/")


def _begin(request: Request, stack: ExitStack, permit: Permit | None) -> Visit:
    console: Console = request.app.state.console
    notes = Notes()
    actor = stack.enter_context(console.open_site("console", notes))
    if user := _identify(request, console, actor):
        actor.store.actor = user.name
    actor = replace(actor, role=user.role if user else Role.VIEWER)
    request.state.visit = visit = Visit(request, console, actor, user, notes)
    if permit:
        if not user:
            raise HTTPException(401, headers={"WWW-Authenticate": "Bearer"})
        actor.demand(permit)
    return visit


def _identify(request: Request, console: Console, actor: Actor) -> User | None:
    """A token is good only for the API. A session is good for both, as pages call the API."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and _is_api(request):
        token = tokens.authenticate(actor, secret.strip())
        return User(f"token:{token.name}", token.role, token=token.id) if token else None
    session = console.sessions.find(request.cookies.get(console.cookie, ""))
    return user_of(actor, session) if session else None


async def _check_form(visit: Visit) -> None:
    """Note what a page's form holds, and refuse a request that another site may have forged."""
    request = visit.request
    form = await request.form(max_files=MOST_FILES, max_fields=MOST_FIELDS)
    if not _is_api(request):
        request.state.submission = visit.submission = Submission.of(form)
    if visit.user and (session := visit.user.session):
        sent = request.headers.get("x-csrf-token") or str(form.get("_csrf"))
        if not secrets.compare_digest(sent.encode(), session.csrf.encode()):
            raise ForbiddenError("this page was out of date, so nothing was done: try again")
