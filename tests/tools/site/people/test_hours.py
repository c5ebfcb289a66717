import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.formats.members import DAY, WEEK
from tools.common.errors import SiteError
from tools.site.people.hours import parse_hours, show_hours


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("mon-wed 8-18", "Mon,Tue,Wed 08:00-18:00"),
        ("Monday to Tuesday  8.30 – 12, 13:00-17:15", "Mon,Tue 08:30-12:00,13:00-17:15"),
        ("Sat-Mon 0-24, Thurs 9-13;", "Mon,Sat,Sun 00:00-24:00; Thu 09:00-13:00"),
        ("Sun 22:00-06:00", "Mon 00:00-06:00; Sun 22:00-24:00"),
        ("daily 6-9; tu 8-10", "Mon,Wed,Thu,Fri,Sat,Sun 06:00-09:00; Tue 06:00-10:00"),
        (" Always", "always"),
        ("never", "never"),
    ],
)
def test_hours_as_people_write_them(text, shown):
    assert show_hours(parse_hours(text)) == shown


@pytest.mark.parametrize(
    "text",
    [
        "",
        "8-18",
        "mon",
        "mon 8",
        "mon 9-5",
        "mon 9-9",
        "mon 8-25",
        "mon 9am-5pm",
        "mon- 8-9",
        "s 8-9",
    ],
)
def test_unclear_hours_are_refused(text):
    with pytest.raises(SiteError):
        parse_hours(text)


@given(st.sets(st.integers(0, WEEK) | st.sampled_from(range(0, WEEK + 1, DAY)), max_size=12))
def test_what_is_shown_reads_back(edges):
    ordered = sorted(edges)
    hours = tuple(zip(ordered[::2], ordered[1::2], strict=False))
    assert parse_hours(show_hours(hours)) == hours
