from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from device.formats.members import DAY, HOLIDAY, Terms

JUNE = Terms(first_day=date(2030, 6, 1), last_day=date(2030, 6, 30))
TUESDAYS = Terms(hours=((DAY + 8 * 60, DAY + 18 * 60),))
AFTERNOON = Terms(first_day=datetime(2030, 6, 4, 13, 30), last_day=datetime(2030, 6, 4, 17))


@pytest.mark.parametrize(
    ("terms", "when", "reason"),
    [
        (JUNE, "2030-05-31 23:59:59", "not_yet_valid"),
        (JUNE, "2030-06-01 00:00:00", None),
        (JUNE, "2030-06-30 23:59:59", None),
        (JUNE, "2030-07-01 00:00:00", "expired"),
        (TUESDAYS, "2030-06-04 07:59:59", "outside_hours"),
        (TUESDAYS, "2030-06-04 08:00:00", None),
        (TUESDAYS, "2030-06-04 17:59:59", None),
        (TUESDAYS, "2030-06-04 18:00:00", "outside_hours"),
        (TUESDAYS, "2030-06-05 12:00:00", "outside_hours"),
        (Terms(hours=()), "2030-06-04 12:00:00", "outside_hours"),
        (AFTERNOON, "2030-06-04 13:29:59", "not_yet_valid"),
        (AFTERNOON, "2030-06-04 13:30:00", None),
        (AFTERNOON, "2030-06-04 16:59:59", None),
        (AFTERNOON, "2030-06-04 17:00:00", "expired"),
        (Terms(last_day=date.max), "2030-06-04 17:00:00", None),
        (JUNE, None, "clock_untrusted"),
        (TUESDAYS, None, "clock_untrusted"),
        (Terms(hours=()), None, "clock_untrusted"),
        (Terms(card=1), None, None),
    ],
)
def test_the_edges_of_dates_and_hours(terms, when, reason):
    assert terms.bar(when and datetime.fromisoformat(when)) == reason


@pytest.mark.parametrize("last", [date(2030, 6, 4), datetime(2030, 6, 4)])
def test_a_day_and_its_midnight_stay_apart(last):
    read = Terms.model_validate_json(Terms(last_day=last).model_dump_json()).last_day
    assert (type(read), read) == (type(last), last)


def test_the_repeated_hour_of_autumn_revives_nobody():
    again = datetime(2030, 10, 27, 2, 10, fold=1, tzinfo=ZoneInfo("Europe/Berlin"))
    terms = Terms(last_day=datetime(2030, 10, 27, 2, 30))
    assert [terms.bar(again.replace(fold=0)), terms.bar(again)] == [None, "expired"]
    assert Terms(last_day=datetime(2030, 10, 27, 3)).bar(again) is None


def test_on_a_holiday_only_its_own_hours_count():
    mornings = Terms(hours=(*TUESDAYS.hours, (HOLIDAY + 6 * 60, HOLIDAY + 9 * 60)))
    verdicts = [mornings.bar(datetime(2030, 6, 4, hour), holiday=True) for hour in (5, 7, 12)]
    assert verdicts == ["outside_hours", None, "holiday"]
    assert Terms().bar(datetime(2030, 6, 4), holiday=True) is None
