import pytest

from tools.logs.words import describe

REFUSED = {"kind": "credential", "decision": "refused"}


@pytest.mark.parametrize(
    ("event", "words"),
    [
        ({"kind": "credential", "credential": "pin", "decision": "granted"}, "PIN granted"),
        (
            REFUSED | {"credential": "card", "reason": "mode"},
            "card refused: not taken in this mode",
        ),
        (
            REFUSED | {"credential": "card", "reason": "no_match", "detail": "its parity is wrong"},
            "card refused: not recognised (its parity is wrong)",
        ),
        ({"kind": "presentation", "decision": "awaiting_second_factor"}, "awaiting second factor"),
        ({"kind": "schedule", "unlocked": True, "reason": None}, "unlocked by the schedule"),
        (
            {"kind": "schedule", "unlocked": False, "reason": "first_in"},
            "locked: waiting for the first member",
        ),
        ({"kind": "keypad_link", "event": "keypad_offline"}, "keypad offline"),
        ({"kind": "command", "command": "lock-today", "on": False}, "back to the schedule"),
        ({"kind": "command", "command": "unlock"}, "told to unlock"),
        ({"kind": "alarm", "alarm": "forced_open", "raised": True}, "alarm raised: forced open"),
        ({"kind": "gallery", "gallery": 7, "people": 4}, "updated to 4 people (gallery 7)"),
        ({"kind": "fault", "fault": "gallery", "raised": False}, "its list of people is in order"),
    ],
)
def test_events_are_told_in_words(event, words):
    assert describe(event) == words
