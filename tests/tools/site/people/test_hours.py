import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.formats.members import DAY, HOLIDAY
from tools.common.errors import SiteError
from tools.site.people.hours import parse_hours, show_hours

END = HOLIDAY + DAY


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("mon-wed 8-18", "Mon,Tue,Wed 08:00-18:00"),
        ("Monday to Tuesday  8.30 – 12, 13:00-17:15", "Mon,Tue 08:30-12:00,13:00-17:15"),
        ("Sat-Mon 0-24, Thurs 9-13;", "Mon,Sat,Sun 00:00-24:00; Thu 09:00-13:00"),
        ("Sun 22:00-06:00", "Mon 00:00-06:00; Sun 22:00-24:00"),
        ("daily 6-9; tu 8-10", "Mon,Wed,Thu,Fri,Sat,Sun 06:00-09:00; Tue 06:00-10:00"),
        ("weekdays 9am-5pm", "Mon,Tue,Wed,Thu,Fri 09:00-17:00"),
        ("9:30 a.m. to 5 P.M. on Saturdays and Sundays", "Sat,Sun 09:30-17:00"),
        ("weekends", "Sat,Sun 00:00-24:00"),
        ("Mon: 0900-1700", "Mon 09:00-17:00"),
        (
            "mon 9-12pm, 1-5pm; tue 9-5pm; wed 9am-5",
            "Mon 09:00-12:00,13:00-17:00; Tue,Wed 09:00-17:00",
        ),
        ("mon noon-midnight", "Mon 12:00-24:00"),
        ("mon 10pm-6am", "Mon 22:00-24:00; Tue 00:00-06:00"),
        ("mon 6pm-12am; tue 12am-6am", "Mon 18:00-24:00; Tue 00:00-06:00"),
        ("mon 9am-midnight", "Mon 09:00-24:00"),
        ("mon 22-6", "Mon 22:00-24:00; Tue 00:00-06:00"),
        ("mon 17:00-09:00", "Mon 17:00-24:00; Tue 00:00-09:00"),
        ("mon 01:00-05:00, 9-12", "Mon 01:00-05:00,09:00-12:00"),
        ("mon 22-24, 0-6", "Mon 00:00-06:00,22:00-24:00"),
        ("mon 5-13", "Mon 05:00-13:00"),
        ("sun,holidays 10-14", "Sun,holidays 10:00-14:00"),
        ("daily, holidays 22-06", "Mon,Tue,Wed,Thu,Fri,Sat,Sun,holidays 00:00-06:00,22:00-24:00"),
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
        "40",
        "mon 8",
        "mon 9-5",
        "mon 9-9",
        "mon 8-25",
        "Mon-Fri 9-12, 1-5",
        "Mon-Fri 09:00-12:00, 01:00-05:00",
        "mon 9-12, 6-9",
        "mon 9-12; mon 1:30-5",
        "mon 09:00-05:00",
        "mon 8:30-04:30",
        "mon 12:00-08:00",
        "mon 13:00-05:00",
        "mon 16-7",
        "mon 20:00-12:00",
        "mon 18:00-17:00",
        "mon 9am-5am",
        "mon 8-12, 1-17",
        "mon 9-12am",
        "mon 9:30am-12:30am, 1pm-5pm",
        "mon 12am-5pm",
        "mon 13pm-5pm",
        "mon 9-17 except holidays",
        "mon 9-17, holidays",
        "mon-holidays 9-17",
        "fri,holidays 22-06",
        "mon- 8-9",
        "s 8-9",
    ],
)
def test_unclear_hours_are_refused(text):
    with pytest.raises(SiteError):
        parse_hours(text)


@given(st.sets(st.integers(0, END) | st.sampled_from(range(0, END + 1, DAY)), max_size=12))
def test_what_is_shown_reads_back(edges):
    ordered = sorted(edges)
    hours = tuple(zip(ordered[::2], ordered[1::2], strict=False))
    assert parse_hours(show_hours(hours)) == hours
