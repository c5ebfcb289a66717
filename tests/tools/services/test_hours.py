import pytest

from tools.services.rules.hours import in_words, parse_hours


@pytest.mark.parametrize(
    ("hours", "words"),
    [
        ("always", "At any time"),
        ("never", "Never"),
        (
            "weekdays 8-12,13-17; holidays 0-24",
            "Mon–Fri 08:00–12:00, 13:00–17:00; Holidays all day",
        ),
        ("mon,tue,thu-sun,holidays 9:05-10", "Mon, Tue, Thu–Sun, Holidays 09:05–10:00"),
    ],
)
def test_hours_are_said_briefly(hours, words):
    assert in_words(parse_hours(hours)) == words
