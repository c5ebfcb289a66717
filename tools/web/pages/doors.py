"""The doors at a glance, and each door's own page."""

from typing import Annotated

from fastapi import Form
from starlette.responses import Response

from tools.common.names import name_some
from tools.services import groups, orders
from tools.services.console import edits
from tools.services.history import browsing
from tools.services.live.views import STATE_WORDS
from tools.services.orders import control
from tools.services.rules import door_rules
from tools.services.rules.hours import in_words
from tools.web import may
from tools.web.api import doors as api
from tools.web.core.problems import Message
from tools.web.core.routing import page_router
from tools.web.core.shapes import Number
from tools.web.core.visit import Visit

router = page_router()
Text = Annotated[str, Form()]
LATEST = 10


@router.get("/")
def doors_page(visit: may.Read) -> Response:
    actor, hub = visit.actor, visit.console.hub
    return visit.page(
        "doors/glance.html",
        doors=hub.doors(actor),  # in a fixed order, so that no door slides under a click
        concerns=hub.attention(actor),
        callers=browsing.callers(actor, LATEST),
        states=STATE_WORDS,
        is_demo=visit.console.is_demo,
    )


@router.get("/doors/{number}")
def door_page(visit: may.Read, number: Number) -> Response:
    actor, view = visit.actor, api.view_of(visit, number)
    settings = api.Settings.of(actor, number)
    return visit.page(
        "doors/door.html",
        one=view,
        settings=settings,
        version=edits.version_of(settings),
        rules=door_rules.of_door(actor, view.door),
        groups=groups.summaries(actor),
        callers=browsing.callers(actor, LATEST, view.door.name),
        states=STATE_WORDS,
        meanings=door_rules.MEANINGS,
        in_words=in_words,
    )


@router.post("/doors/{number}/access")
def edit_door(
    visit: may.Configure,
    number: Number,
    name: Text,
    version: Text,
    admitted: Annotated[list[str], Form(default_factory=list)],
) -> Response:
    change = api.DoorChange(name=name, groups=admitted, version=version)
    api.change_door(visit.actor, number, change)
    return visit.redirect(f"/doors/{number}", "The door is saved.")


@router.post("/doors/{number}/schedule")
def set_schedule(
    visit: may.Configure,
    number: Number,
    hours: Text,
    version: Text,
    first_in: Annotated[bool, Form()] = False,
) -> Response:
    change = api.Schedule(hours=hours, first_in=first_in, version=version)
    api.change_door(visit.actor, number, change)
    return visit.redirect(f"/doors/{number}", "The schedule is saved.")


@router.post("/doors/{number}/mode")
def set_mode(
    visit: may.Configure,
    number: Number,
    mode: Annotated[door_rules.Mode, Form()],
    hours: Text,
    version: Text,
) -> Response:
    api.change_door(visit.actor, number, api.ModeChange(mode=mode, hours=hours, version=version))
    return visit.redirect(f"/doors/{number}", "What the door asks for is saved.")


@router.post("/doors/{number}/unlock")
def unlock(visit: may.Unlock, number: Number) -> Response:
    return _order(visit, number, control.Unlock(), "is unlocked for a moment")


@router.post("/doors/{number}/hold-open")
def hold_open(
    visit: may.Unlock, number: Number, minutes: Annotated[int, Form(ge=0, le=api.LONGEST_HOLD)]
) -> Response:
    done = "is held open" if minutes else "is no longer held open"
    return _order(visit, number, control.HoldOpen(seconds=60 * minutes), done)


@router.post("/doors/{number}/lock-today")
def lock_for_today(visit: may.Unlock, number: Number, on: Annotated[bool, Form()]) -> Response:
    done = "is locked for the rest of today" if on else "follows its schedule again"
    return _order(visit, number, control.LockToday(on=on), done)


@router.post("/doors/{number}/clear-alarms")
def clear_alarms(visit: may.Unlock, number: Number) -> Response:
    return _order(visit, number, control.ClearAlarms(), "has had its alarms cleared")


@router.post("/doors/{number}/lockdown")
def lock_door_down(visit: may.LockDown, number: Number) -> Response:
    return _lock_down(visit, number, on=True)


@router.post("/doors/{number}/lift-lockdown")
def lift_lockdown(visit: may.LiftLockdown, number: Number) -> Response:
    return _lock_down(visit, number, on=False)


@router.post("/lockdown")
def lock_all_down(visit: may.LockDown) -> Response:
    return _lock_down(visit, None, on=True)


@router.post("/lift-lockdown")
def lift_all_lockdowns(visit: may.LiftLockdown) -> Response:
    return _lock_down(visit, None, on=False)


def _order(visit: Visit, number: int, what: orders.Order, done: str) -> Response:
    answer = api.order(visit.actor, number, what)
    _pass_on_remarks(visit, answer)
    return visit.back(f"{answer.door} {done}.")


def _lock_down(visit: Visit, number: int | None, *, on: bool) -> Response:
    answers = api.lock_down(visit.actor, number, on=on)
    if missed := name_some([one.door for one in answers if not one.done]):
        text, advice = f"Not locked down: {missed}.", "Send someone there now."
        if not on:
            text, advice = f"Not reached: {missed}.", "Lift the lockdown again once it answers."
        visit.tell(Message("danger", text, advice))
    for answer in answers:
        if answer.done:
            _pass_on_remarks(visit, answer)
    done = name_some([one.door for one in answers if one.done])
    news = f"Locked down: {done}." if on else f"The lockdown is over at {done}."
    return visit.back(news if done else None)


def _pass_on_remarks(visit: Visit, answer: api.Answer) -> None:
    for remark in answer.remarks:
        visit.tell(f"{answer.door}: {remark}", "warn")
