from datetime import date, datetime

import pytest

from device.daemon.access.opening_hours import Circumstances, first_in_day, why_locked
from device.daemon.access.policy import DoorState
from device.formats.members import DAY, HOLIDAY
from device.formats.rules import DoorRules

TUESDAY, WEDNESDAY = date(2030, 6, 4), date(2030, 6, 5)
NIGHT = ((DAY + 22 * 60, 2 * DAY + 2 * 60),)  # Tuesday 22:00 to Wednesday 02:00
SPLIT = ((DAY + 9 * 60, DAY + 12 * 60), (DAY + 13 * 60, DAY + 17 * 60))
ALL_WEEK = ((0, HOLIDAY),)


@pytest.mark.parametrize(
    ("rules", "when", "known", "reason"),
    [
        ({"schedule": NIGHT}, "05 01:59", {}, None),
        ({"schedule": NIGHT}, "05 02:00", {}, "outside_hours"),
        ({"schedule": NIGHT, "holidays": [TUESDAY]}, "05 01:00", {}, "holiday"),
        ({"schedule": NIGHT, "holidays": [WEDNESDAY]}, "05 01:00", {}, "holiday"),
        ({"schedule": NIGHT}, "05 01:00", {"locked_day": TUESDAY}, "locked_today"),
        ({"schedule": NIGHT}, "05 01:00", {"locked_day": WEDNESDAY}, "locked_today"),
        ({"schedule": NIGHT, "first_in": True}, "05 01:00", {"first_in_day": TUESDAY}, None),
        ({"schedule": SPLIT, "first_in": True}, "04 13:00", {"first_in_day": TUESDAY}, None),
        ({"schedule": ALL_WEEK, "holidays": [TUESDAY]}, "05 01:00", {}, None),
        ({"schedule": ALL_WEEK}, "05 00:00", {"locked_day": TUESDAY}, None),
        ({"schedule": [(HOLIDAY, HOLIDAY + 60)], "holidays": [TUESDAY]}, "04 00:30", {}, None),
    ],
)
def test_which_day_the_hours_belong_to(rules, when, known, reason):
    local, door = datetime.fromisoformat(f"2030-06-{when}"), DoorState(rules=DoorRules(**rules))
    assert why_locked(local, door, Circumstances(**known)) == reason


@pytest.mark.parametrize(
    ("when", "day"), [("05:59", None), ("06:00", TUESDAY), ("12:30", TUESDAY), ("17:00", None)]
)
def test_a_member_is_the_first_in_from_three_hours_before(when, day):
    arrival = datetime.fromisoformat(f"2030-06-04 {when}")
    assert first_in_day(DoorRules(schedule=SPLIT), arrival) == day
