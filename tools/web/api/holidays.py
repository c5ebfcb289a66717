"""Holidays, on which limited hours admit nobody and unlock schedules rest."""

from datetime import date
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from tools.services.rules import holidays
from tools.services.rules.holidays import Holiday
from tools.web import may
from tools.web.core.routing import api_router
from tools.web.core.shapes import Body, Page, Paging

router = api_router("Holidays")
Year = Annotated[int | None, Query(ge=1900, le=3000)]


class NewHoliday(Body):
    day: date
    until: date | None = Field(None, description="The last day of a longer closure.")
    name: str | None = None


class Followed(Body):
    code: str | None = Field(description="Such as US or DE-BY. Null is none.", examples=["DE-BY"])


class CalendarPreview(BaseModel):
    code: str
    coming: list[Holiday] = Field(description="In the next twelve months.")
    regions: dict[str, str] = Field(description="Of its country, which may have more holidays.")


@router.get("/holidays")
def list_holidays(visit: may.Read, paging: Paging, year: Year = None) -> Page[Holiday]:
    """With no year: all that were added by hand, and the calendar's next twelve months."""
    return paging.cut(holidays.listing(visit.actor, year))


@router.post("/holidays", status_code=201)
def add_holiday(visit: may.Configure, body: NewHoliday) -> list[date]:
    return holidays.add(visit.actor, body.day, body.until or body.day, body.name)


@router.delete("/holidays/{day}", status_code=204)
def remove_holiday(visit: may.Configure, day: date, every_year: bool = False) -> None:
    """With `every_year`, so are all holidays of its name."""
    holidays.remove(visit.actor, holidays.name_of(visit.actor, day) if every_year else day)


@router.get("/holiday-calendar")
def followed_calendar(visit: may.Read) -> Followed:
    calendar = holidays.calendar(visit.actor)
    return Followed(code=calendar.code if calendar else None)


@router.put("/holiday-calendar")
def follow_calendar(visit: may.Configure, body: Followed) -> Followed:
    """Follow a country's public holidays, year after year. Days added by hand stay."""
    actor = visit.actor
    holidays.take(actor, None if body.code is None else holidays.preview(actor, body.code).calendar)
    return followed_calendar(visit)


@router.get("/holiday-calendar/preview")
def preview_calendar(visit: may.Read, code: str) -> CalendarPreview:
    found = holidays.preview(visit.actor, code)
    return CalendarPreview(code=found.calendar.code, coming=found.coming, regions=found.regions)
