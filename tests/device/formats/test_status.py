import json

import pytest

from device.formats.control import ControlError
from device.formats.status import parse_status

RELEASED = """{"version": "0.2.0", "recipe": 3, "key": "door-a", "site_key": "site-a",
"serving": true, "output": "relay", "observe_only": false, "lockdown": false, "held_open": 0.0,
"capturing": false, "gallery": {"number": 1, "digest": "d", "made_at": "2030-06-04T11:00:00+00:00",
"people": 2, "palms": 3, "model": "m", "fingerprint": "f", "saved": true}, "latest_gallery": 1,
"latest_digest": "d", "revoked": 0, "time": "2030-06-04T12:00:00+00:00", "time_trusted": true,
"time_source": "rtc", "delay": 1.5, "last_event": 4, "last_event_at": null, "events_lost": 0,
"faults": {}, "alarms": []}""".replace("\n", " ")


def test_a_released_doors_status_is_read_and_written_alike_and_later_keys_are_ignored():
    status = parse_status(json.loads(RELEASED) | {"later": 1})
    released = json.loads(RELEASED)
    assert {key: value for key, value in status.to_message().items() if key in released} == released
    assert "later" not in status.to_message()


def test_a_sighting_that_a_released_site_stored_is_read():
    stored = json.loads(RELEASED.replace("+00:00", "Z"))
    for key in ("site_key", "capturing", "revoked", "time_trusted", "delay", "events_lost"):
        del stored[key]
    del stored["gallery"]["palms"], stored["gallery"]["model"]
    assert parse_status(stored).gallery.people == 2


def test_a_status_that_cannot_be_read_names_the_key():
    with pytest.raises(ControlError, match="latest_gallery"):
        parse_status(json.loads(RELEASED) | {"latest_gallery": -1})
