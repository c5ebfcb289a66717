from datetime import date, datetime

import pytest

from device.formats.members import DAY, Terms

JUNE = Terms(first_day=date(2030, 6, 1), last_day=date(2030, 6, 30))
TUESDAYS = Terms(hours=((DAY + 8 * 60, DAY + 18 * 60),))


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
        (JUNE, None, "clock_untrusted"),
        (TUESDAYS, None, "clock_untrusted"),
        (Terms(hours=()), None, "clock_untrusted"),
        (Terms(card=1), None, None),
    ],
)
def test_the_edges_of_dates_and_hours(terms, when, reason):
    assert terms.bar(when and datetime.fromisoformat(when)) == reason
