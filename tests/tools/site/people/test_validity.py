from datetime import date

import pytest

from tools.common.errors import InvalidError
from tools.site.people.validity import parse_when, show_when

TODAY = date(2030, 6, 30)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("2030-07-04", "2030-07-04"),
        ("20300704", "2030-07-04"),
        ("2030-07-04 17:30", "2030-07-04 17:30"),
        ("2030-07-04T00:00:00", "2030-07-04 00:00"),
        ("2030-07-04 24:00", "2030-07-05 00:00"),
        (" Tomorrow", "2030-07-01"),
        ("tomorrow 9:15", "2030-07-01 09:15"),
        ("today 12 am", "2030-06-30 00:00"),
        ("12:30pm", "2030-06-30 12:30"),
        ("5pm", "2030-06-30 17:00"),
    ],
)
def test_days_and_minutes_as_people_write_them(text, shown):
    assert show_when(parse_when(text, TODAY)) == shown


@pytest.mark.parametrize(
    "text",
    ["", "5", "5:00", "13pm", "25:00", "2030-02-30", "04/07/2030", "2030-07-04 17", "17:00+02:00"],
)
def test_what_is_unclear_is_refused(text):
    with pytest.raises(InvalidError):
        parse_when(text, TODAY)
