"""Doors: how they are, the orders that they carry out at once, and their rules."""

from datetime import datetime

from pydantic import BaseModel, Field

from tools.services import doors, groups, orders
from tools.services.actor import Actor
from tools.services.console import edits
from tools.services.live.views import Concern, Connection, DoorView
from tools.services.orders import control
from tools.services.rules import door_rules
from tools.services.rules.door_rules import Mode
from tools.services.rules.hours import parse_hours, show_hours
from tools.web import may
from tools.web.core.problems import worded
from tools.web.core.routing import api_router
from tools.web.core.shapes import Body, Number, Page, Paging
from tools.web.core.visit import Visit

router = api_router("Doors")
HOURS = 'Such as "Mon-Fri 08:00-18:00; holidays 09:00-12:00", "always" or "never".'
PANEL = "The reader admits nobody, but its access panel still works the lock."
LONGEST_HOLD = control.LONGEST_HOLD // 60


class Settings(BaseModel):
    """What an admin can change about a door."""

    name: str
    groups: list[str] = Field(description="Those that it admits.")
    schedule: str = Field(description="The hours in which it stands unlocked.")
    first_in: bool = Field(description="Whether the schedule waits for the day's first member.")
    mode: Mode
    timed_modes: dict[Mode, str] = Field(description="The hours in which it has another mode.")

    @classmethod
    def of(cls, actor: Actor, number: int) -> "Settings":
        door = doors.get(actor, number)
        rules = door_rules.of_door(actor, door)
        return cls(
            name=door.name,
            groups=groups.admitted_at(actor, door),
            schedule=show_hours(rules.schedule),
            first_in=rules.first_in,
            mode=rules.mode,
            timed_modes={mode: show_hours(hours) for hours, mode in rules.timed_modes},
        )


class DoorOut(Settings):
    id: int
    version: str
    connection: Connection
    state: str = Field(description="Such as locked, unlocked, held_open, lockdown or offline.")
    seen_at: datetime | None = Field(description="When it last answered. The rest is as of then.")
    is_open: bool | None = Field(description="Null if it has no door contact.")
    alarms: list[str]
    faults: dict[str, str]
    concerns: list[Concern]

    @classmethod
    def seen(cls, actor: Actor, view: DoorView) -> "DoorOut":
        settings, status = Settings.of(actor, view.door.id), view.status
        return cls(
            **dict(settings),
            id=view.door.id,
            version=edits.version_of(settings),
            connection=view.connection,
            state=view.state,
            seen_at=view.seen_at,
            is_open=status.door_open if status else None,
            alarms=status.alarms if status else [],
            faults=status.faults if status else {},
            concerns=view.concerns,
        )


class Change(Body):
    version: str | None = Field(None, description="Refuse the change if this is out of date.")


class DoorChange(Change):
    name: str | None = None
    groups: list[str] | None = Field(None, max_length=1000)


class Schedule(Change):
    hours: str = Field(description=HOURS, examples=["Mon-Fri 09:00-17:00"])
    first_in: bool = False


class ModeChange(Change):
    mode: Mode
    hours: str = Field("always", description="Other hours keep the mode that they have.")


class Hold(Body):
    minutes: int = Field(60, ge=1, le=LONGEST_HOLD)


class Answer(BaseModel):
    """What came of an order at one door."""

    door: str
    done: bool
    remarks: list[str]


def change_door(actor: Actor, number: int, body: DoorChange | Schedule | ModeChange) -> None:
    with edits.unchanged(actor, body.version, lambda: Settings.of(actor, number)):
        door = doors.get(actor, number)
        if isinstance(body, Schedule):
            hours = parse_hours(body.hours, whole_days=False)
            door_rules.set_schedule(actor, door, hours, first_in=body.first_in)
        elif isinstance(body, ModeChange):
            door_rules.set_mode(actor, door, body.mode, parse_hours(body.hours))
        else:
            if body.groups is not None:
                groups.set_admitted(actor, door, body.groups)
            if body.name not in (None, door.name):
                doors.rename(actor, door, body.name or "")


def order(actor: Actor, number: int, what: orders.Order) -> Answer:
    outcome = orders.demand(actor, doors.get(actor, number), what)
    remarks = [worded(one).text for one in outcome.remarks]
    return Answer(door=outcome.door.name, done=True, remarks=remarks)


def lock_down(actor: Actor, number: int | None, *, on: bool) -> list[Answer]:
    """Of one door, or with None of all."""
    names, done = None if number is None else [doors.get(actor, number).name], set()
    outcomes = orders.give(actor, names, control.Lockdown(on=on), lambda one: done.add(one.door.id))
    return [
        Answer(
            door=one.door.name,
            done=one.door.id in done,
            remarks=[worded(remark).text for remark in one.remarks]
            + [PANEL] * bool(on and one.status and one.status.output == "osdp"),
        )
        for one in outcomes
    ]


def view_of(visit: Visit, number: int) -> DoorView:
    return visit.console.hub.door(visit.actor, doors.get(visit.actor, number).name)


@router.get("/doors")
def list_doors(visit: may.Read, paging: Paging) -> Page[DoorOut]:
    views = paging.cut(visit.console.hub.doors(visit.actor))
    return paging.page([DoorOut.seen(visit.actor, one) for one in views.items], views.total)


@router.get("/doors/{number}")
def get_door(visit: may.Read, number: Number) -> DoorOut:
    return DoorOut.seen(visit.actor, view_of(visit, number))


@router.patch("/doors/{number}")
def edit_door(visit: may.Configure, number: Number, body: DoorChange) -> DoorOut:
    change_door(visit.actor, number, body)
    return get_door(visit, number)


@router.put("/doors/{number}/schedule")
def set_schedule(visit: may.Configure, number: Number, body: Schedule) -> DoorOut:
    change_door(visit.actor, number, body)
    return get_door(visit, number)


@router.put("/doors/{number}/mode")
def set_mode(visit: may.Configure, number: Number, body: ModeChange) -> DoorOut:
    change_door(visit.actor, number, body)
    return get_door(visit, number)


@router.post("/doors/{number}/unlock")
def unlock(visit: may.Unlock, number: Number) -> Answer:
    """Release the lock once. If the door is offline this fails, and is not kept for later."""
    return order(visit.actor, number, control.Unlock())


@router.post("/doors/{number}/hold-open")
def hold_open(visit: may.Unlock, number: Number, body: Hold) -> Answer:
    return order(visit.actor, number, control.HoldOpen(seconds=60 * body.minutes))


@router.delete("/doors/{number}/hold-open")
def end_hold(visit: may.Unlock, number: Number) -> Answer:
    return order(visit.actor, number, control.HoldOpen(seconds=0))


@router.post("/doors/{number}/lock-today")
def lock_for_today(visit: may.Unlock, number: Number) -> Answer:
    """Keep its schedule from unlocking it until midnight. Members still pass."""
    return order(visit.actor, number, control.LockToday(on=True))


@router.delete("/doors/{number}/lock-today")
def follow_schedule(visit: may.Unlock, number: Number) -> Answer:
    return order(visit.actor, number, control.LockToday(on=False))


@router.post("/doors/{number}/clear-alarms")
def clear_alarms(visit: may.Unlock, number: Number) -> Answer:
    return order(visit.actor, number, control.ClearAlarms())


@router.post("/doors/{number}/lockdown")
def lock_door_down(visit: may.LockDown, number: Number) -> Answer:
    """If `done` is false, the door did not answer. It is locked down as soon as it does."""
    return lock_down(visit.actor, number, on=True)[0]


@router.delete("/doors/{number}/lockdown")
def lift_lockdown(visit: may.LiftLockdown, number: Number) -> Answer:
    """If `done` is false, a door that was locked down stays so: ask again once it answers."""
    return lock_down(visit.actor, number, on=False)[0]


@router.post("/lockdown")
def lock_all_down(visit: may.LockDown) -> list[Answer]:
    return lock_down(visit.actor, None, on=True)


@router.delete("/lockdown")
def lift_all_lockdowns(visit: may.LiftLockdown) -> list[Answer]:
    return lock_down(visit.actor, None, on=False)
