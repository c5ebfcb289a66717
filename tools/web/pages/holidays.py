"""The year's holidays as a calendar, and the choice of a country's public holidays."""

from calendar import Calendar
from datetime import date
from typing import Annotated

from fastapi import Form
from starlette.responses import Response

from tools.services.rules import holidays
from tools.web import may
from tools.web.api import holidays as api
from tools.web.core.routing import page_router

router = page_router()
Day = Annotated[date, Form()]


@router.get("/holidays")
def holidays_page(visit: may.Read, year: api.Year = None) -> Response:
    actor = visit.actor
    year = year or actor.today.year
    months = [date(year, month, 1) for month in range(1, 13)]
    return visit.page(
        "groups/holidays.html",
        year=year,
        today=actor.today,
        months={first: Calendar().monthdatescalendar(year, first.month) for first in months},
        holidays={one.day: one for one in holidays.listing(actor, year)},
        followed=api.followed_calendar(visit).code,
    )


@router.post("/holidays")
def add_holiday(
    visit: may.Configure,
    day: Day,
    until: Annotated[date | None, Form()] = None,
    name: Annotated[str | None, Form()] = None,
) -> Response:
    days = api.add_holiday(visit, api.NewHoliday(day=day, until=until, name=name))
    done = f"{len(days)} days are added." if days[1:] else "The holiday is added."
    return visit.redirect(f"/holidays?year={day.year}", done)


@router.post("/holidays/remove")
def remove_holiday(
    visit: may.Configure, day: Day, every_year: Annotated[bool, Form()] = False
) -> Response:
    api.remove_holiday(visit, day, every_year)
    return visit.back(f"{day.day} {day:%B %Y} is no longer a holiday.")


@router.get("/holidays/country")
def country_page(visit: may.Configure, country: str = "", region: str = "") -> Response:
    preview = holidays.preview(visit.actor, country) if country else None
    if preview and region in preview.regions:  # it may be left over from another country
        preview = holidays.preview(visit.actor, f"{country}-{region}")
    return visit.page(
        "groups/country.html",
        countries=holidays.countries(),
        country=country,
        region=region,
        preview=preview,
        followed=api.followed_calendar(visit).code,
    )


@router.post("/holidays/country")
def follow_calendar(visit: may.Configure, code: Annotated[str | None, Form()] = None) -> Response:
    api.follow_calendar(visit, api.Followed(code=code))
    done = "The public holidays are added." if code else "Only the holidays added by hand are left."
    return visit.redirect("/holidays", done)
