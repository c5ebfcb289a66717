"""What needs attention, and the stream of events."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Header, Query
from pydantic import BaseModel
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from tools.services.live import feed
from tools.services.live.feed import Happening
from tools.services.live.views import DoorChanged, DoorView
from tools.web import may
from tools.web.core.routing import api_router
from tools.web.core.shapes import LARGEST_NUMBER, Page, Paging
from tools.web.core.visit import Visit

router = api_router("Live")
EVENT_STREAM = "text/event-stream"
LOOK = 0.5  # seconds between looks at whether the server is stopping
CHECK = 5  # seconds between checks of the credentials, each with a sign of life for the client
MESSAGE = {
    "type": "object",
    "properties": {
        "event": {"enum": ["door", "ready", "event", "attention"]},
        "id": {"type": "string"},
        "data": {"type": "string", "contentMediaType": "application/json"},
    },
}
DESCRIBED = {"content": {EVENT_STREAM: {"schema": MESSAGE}}}


class Attention(BaseModel, from_attributes=True):
    kind: str
    door: str | None
    text: str
    advice: str
    urgent: bool


@router.get("/attention")
def list_attention(visit: may.Read, paging: Paging) -> Page[Attention]:
    """What needs attention now, the urgent first."""
    concerns = visit.console.hub.attention(visit.actor)
    return paging.cut([Attention.model_validate(one) for one in concerns])


@router.get("/stream", response_class=StreamingResponse, responses={200: DESCRIBED})
def stream(
    visit: may.Read,
    after: Annotated[
        int | None, Query(ge=0, le=LARGEST_NUMBER, description="Begin after the event of this id.")
    ] = None,
    last_event_id: Annotated[int | None, Header(ge=0, le=LARGEST_NUMBER)] = None,
) -> StreamingResponse:
    """Server-sent events: each door's state as `door`, then `ready`, and then what happens.

    An `event` is an entry of a door's log. `door` comes again when a door changes, and `attention`
    when the site's own concerns do. A client that returns with the last `id` misses no event.
    The stream ends after `ready` unless the request has `Accept: text/event-stream`.
    """
    begin = next(id for id in (last_event_id, after, feed.last_id(visit.actor)) if id is not None)
    endless = EVENT_STREAM in visit.request.headers.get("accept", "")
    messages = _Stream(visit, begin).messages(endless=endless)
    return StreamingResponse(messages, media_type=EVENT_STREAM, headers={"X-Accel-Buffering": "no"})


class _Stream:
    """Events are read from the site, so a slow client loses none and fills no queue."""

    def __init__(self, visit: Visit, event: int) -> None:
        self._visit, self._console, self._event = visit, visit.console, event
        self._changes: dict[int | None, DoorView | None] = {}
        self._behind = True

    async def messages(self, *, endless: bool) -> AsyncIterator[bytes]:
        loop, woken = asyncio.get_running_loop(), asyncio.Event()

        def note(message: Happening | DoorChanged) -> None:
            if isinstance(message, Happening):
                self._behind = True
            else:
                self._changes[message.view.door.id if message.view else None] = message.view
            woken.set()

        with self._console.hub.subscribe(lambda one: loop.call_soon_threadsafe(note, one)):
            yield await run_in_threadpool(self._beginning)
            checked_at = time.monotonic()
            while endless and not self._console.is_stopping():
                if time.monotonic() - checked_at > CHECK:
                    if not await run_in_threadpool(self._visit.is_still_signed_in):
                        return
                    checked_at = time.monotonic()
                    yield b":\n\n"
                woken.clear()
                if self._behind:
                    self._behind = False
                    yield await run_in_threadpool(self._events)
                changes, self._changes = self._changes, {}
                for view in changes.values():
                    yield _message("door", view.summary()) if view else _message("attention", {})
                if not self._behind:
                    timer = loop.call_later(LOOK, woken.set)
                    await woken.wait()
                    timer.cancel()

    def _beginning(self) -> bytes:
        with self._console.open_site(self._visit.signed_in.name) as actor:
            doors = [_message("door", view.summary()) for view in self._console.hub.doors(actor)]
        return b"".join([*doors, self._events(), _message("ready", {}, self._event)])

    def _events(self) -> bytes:
        with self._console.open_site(self._visit.signed_in.name) as actor:
            found, self._event = feed.after(actor, self._event)
            if self._event < feed.last_id(actor):
                self._behind = True
        return b"".join(_message("event", one, one.id) for one in found)


def _message(name: str, data: object, id: int | None = None) -> bytes:
    head = f"event: {name}\n" + ("" if id is None else f"id: {id}\n")
    return head.encode() + b"data: " + to_json(data) + b"\n\n"
