from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.common.errors import SiteError
from tools.common.spreadsheets.dates import Order, order_of, parse_day, parse_moment


@pytest.mark.parametrize(
    "text",
    [
        "2030-03-04",
        "2030/3/4",
        "20300304",
        "2030-03-04T00:00:00+01:00",
        "2030-03-04 12:00 AM",
        "04.03.2030",
        "4. 3. 30",
        "04-Mar-30",
        "4. März 2030",
        "04. Mrz 30",
        "4 mrt 2030",
        "4 de março de 2030",
        "4 de marzo de 2030",
        "Monday, March 4th, 2030",
        "2030年3月4日",
        "47546",
    ],
)
def test_a_spelling_that_names_one_day(text):
    assert parse_day(text) == date(2030, 3, 4)


@pytest.mark.parametrize(
    "text",
    ["yes", "2030", "31/02/2030", "March 2030", "4 jui 2030", "1/2/203", "1/2/" + "9" * 5000],
)
def test_what_is_no_day_is_refused(text):
    with pytest.raises(SiteError, match="is not a date"):
        parse_day(text)


def test_two_readings_are_settled_by_the_file_or_the_user_and_never_guessed():
    with pytest.raises(SiteError, match=r"2030-02-01 \(dmy\) or 2030-01-02"):
        parse_day("01/02/2030")
    with pytest.raises(SiteError, match="ymd"):
        parse_day("30-06-25")
    assert order_of(["01/02/2030", "", "2030-01-20", "1/13/2030"]) == Order.MDY
    assert order_of(["03/04/2030", "04.03.2030"]) is None
    assert order_of(["13/1/2030", "1/13/2030"]) is None
    with pytest.raises(SiteError, match="in the order dmy"):
        parse_day("1/13/2030", Order.DMY)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2030-03-04", date(2030, 3, 4)),
        ("04.03.2030 17:30", datetime(2030, 3, 4, 17, 30)),
        ("March 4, 2030 at 5:30 PM", datetime(2030, 3, 4, 17, 30)),
        ("2030-03-04 12:05:09.123 am", datetime(2030, 3, 4, 0, 5, 9)),
        ("47546.75", datetime(2030, 3, 4, 18)),
        ("2030-03-04T06:59:59Z", datetime(2030, 3, 4, 6, 59, 59, tzinfo=UTC)),
        ("2030-03-04T01:00:00-08:00", datetime(2030, 3, 4, 9, tzinfo=UTC)),
        ("2030-03-04 12:00 GMT+0530", datetime(2030, 3, 4, 6, 30, tzinfo=UTC)),
    ],
)
def test_a_time_of_day_and_its_zone_are_kept(text, moment):
    assert parse_moment(text) == moment


@pytest.mark.parametrize("text", ["2030-03-04 25:00", "2030-03-04 10:00+99", "2030-03-04 9:00 PST"])
def test_a_time_that_cannot_be_placed_is_refused(text):
    with pytest.raises(SiteError):
        parse_moment(text)


@given(st.dates(date(1900, 1, 1)))
def test_every_day_comes_back_in_either_order(day):
    assert parse_day(f"{day:%d/%m/%Y}", Order.DMY) == parse_day(f"{day:%m/%d/%Y}", Order.MDY) == day
