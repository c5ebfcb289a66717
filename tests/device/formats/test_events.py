import json

import pytest

from device.formats import events
from device.formats.chain import write_line

FRAMES = {"unusable": [], "ms": {"extract": 1.0, "total": 2.0}, "gallery": 3}
LINES = [
    (events.Stopped(), "{}"),
    (events.RevocationChanged(revoked=True, person=None), '{"person": null, "revoked": true}'),
    (events.EventsLost(lost=2, cause="unwritable"), '{"cause": "unwritable", "lost": 2}'),
    (events.Command(seconds=0, command="hold-open"), '{"command": "hold-open", "seconds": 0}'),
    (events.GalleryRefused(cause="", detail="\udcff"), r'{"cause": "", "detail": "\udcff"}'),
    (
        events.Presentation(
            measurements=FRAMES, decision="retry", reason="blurred", person=None, observe_only=False
        ),
        '{"decision": "retry", "reason": "blurred", "person": null, "observe_only": false, '
        '"unusable": [], "ms": {"extract": 1.0, "total": 2.0}, "gallery": 3}',
    ),
]


@pytest.mark.parametrize(("event", "written"), LINES)
def test_an_event_has_the_keys_of_format_1_in_their_order(event, written):
    assert json.dumps(event.logged()) == written


def test_a_site_keeps_kinds_and_keys_that_it_does_not_know():
    fields = {"kind": "later", "time": 1.5, "new": [1], "quality": {"glare": 0.5}}
    line = write_line(1, "", "door", fields)[1]
    assert events.LOGGED_EVENT.validate_json(line) == json.loads(line)
