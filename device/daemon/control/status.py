"""What a door says of itself."""

from datetime import UTC, datetime
from typing import Any

from device.daemon.access.door import Door
from device.pipeline.recipe import RECIPE
from device.version import VERSION


def status(door: Door) -> dict[str, Any]:
    installed, facts = door.gallery_manager.current, door.memory.facts
    gallery = installed and {
        "number": installed.edition.number,
        "digest": installed.edition.digest,
        "made_at": installed.contents.made_at.isoformat(timespec="seconds"),
        "people": len(installed.contents.members),
        "palms": len(installed.gallery),
        "model": installed.model,
        "fingerprint": installed.contents.fingerprint,
        "saved": not door.gallery_manager.failure,
    }
    return {
        "version": VERSION,
        "recipe": RECIPE,
        "key": door.gallery_manager.public_key,
        "site_key": facts.site_key,
        "serving": door.serving,
        "output": door.config.output,
        "observe_only": door.config.observe_only,
        "lockdown": facts.lockdown,
        "held_open": round(door.wiring.held_for, 1),
        "capturing": door.enrolment is not None,
        "gallery": gallery,
        "latest_gallery": facts.latest.number,
        "latest_digest": facts.latest.digest,
        "revoked": len(door.blocklist.ledger.barred),
        "time": _written(door.time.now()),
        "time_trusted": not door.time.doubt,
        "time_source": door.time.source,
        "delay": round(door.refusals.wait(door.clock.monotonic()), 1),
        "last_event": door.journal.last,
        "last_event_at": door.journal.last_time and _written(door.journal.last_time),
        "events_lost": facts.events_lost,
        "faults": door.faults,
        "alarms": sorted(door.alarms),
    }


def _written(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")
