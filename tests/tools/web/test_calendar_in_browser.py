import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, check
from tools.services import groups
from tools.services.rules.hours import parse_hours

AWKWARD = [
    "never",
    "daily 0-24; holidays 0-24",
    "sun 22:07-05:53; holidays 00:00-06:00,23:59-24:00",
    "daily 22:00-06:00; mon 00:01-00:02,07:00-07:01",
    "fri 18:00-24:00; sat,sun 0-24; mon 00:00-06:30",
]


def saved(web, page):
    page.get_by_role("button", name="Save group").click()
    expect(page.get_by_text("everyone is saved")).to_be_visible()
    with web.actor() as actor:
        return groups.summaries(actor)[0].group.hours


def open_everyone(web, page, hours):
    with web.actor() as actor:
        groups.set_hours(actor, "everyone", parse_hours(hours))
        page.goto(f"/groups/{groups.summaries(actor)[0].group.id}")


def test_the_calendar_writes_back_all_that_it_was_given(web, browser):
    with web.serving(), browser.page(web, "admin") as page:
        for hours in AWKWARD:
            open_everyone(web, page, hours)
            page.get_by_label("At any time").check()
            assert page.locator("[data-hours]").input_value() == "always"
            page.get_by_label("At any time").uncheck()
            assert parse_hours(page.locator("[data-hours]").input_value()) == parse_hours(hours)

        open_everyone(web, page, "never")
        box = page.locator(".week-track").nth(1).bounding_box()
        for start, end in (17, 9), (17, 19.5):  # a new span, drawn backwards; and then its end
            page.mouse.move(box["x"] + box["width"] * start / 24, box["y"] + 10)
            page.mouse.down()
            page.mouse.move(box["x"] + box["width"] * end / 24, box["y"] + 10, steps=3)
            page.mouse.up()
        assert saved(web, page) == parse_hours("tue 09:00-19:30")


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_nights_and_holidays_are_set_by_keyboard_or_by_touch(web, browser, width):
    with web.serving(), browser.page(web, "admin", width, has_touch=width == PHONE) as page:

        def press(name):
            button = page.get_by_role("button", name=name)
            button.tap() if width == PHONE else button.press("Enter")

        open_everyone(web, page, "never")
        for day in "Holidays", "Monday":
            press(f"{day}: None")
            press("Add hours")
            expect(page.get_by_label("From")).to_be_focused()
            page.get_by_label("From").fill("22:10")
            page.get_by_label("To", exact=True).fill("06:05")
            if day == "Holidays":
                expect(page.get_by_text("end by midnight")).to_be_visible()
                page.get_by_label("To", exact=True).fill("00:00")
        press("Copy to Mon–Fri")
        expect(page.get_by_role("button", name="Friday: 22:10–06:05 next day")).to_be_visible()
        check(page, "calendar")
        assert saved(web, page) == parse_hours("mon-fri 22:10-06:05; holidays 22:10-24:00")
