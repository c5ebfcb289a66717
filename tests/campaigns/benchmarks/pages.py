"""`make bench-pages`: how long the console's pages take on a large site. `ARGS=FOLDER` keeps it.

The site has 10,000 people, 50 doors and a million events. The real server answers over loopback,
while its hub keeps trying the doors. They are all offline, and so lack 500 revocations.
"""

import itertools
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from device.formats.status import DoorStatus
from tests.support.logbook import DAY, MONDAY, Logbook
from tests.support.made_up_site import visits
from tests.support.web import Web
from tools.common.names import show_id
from tools.fleet import states
from tools.logs.store import take_in
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.people import groups, people, revocations
from tools.site.people.hours import parse_hours
from tools.site.privacy import audit

PEOPLE, DOORS, GROUPS, EVENTS = 10_000, 50, 40, 1_000_000
WRITTEN = 20_000  # the rest are copies of these at earlier times, which saves minutes of hashing
TARGET_MS, RUNS = 200, 5
BUSY, ABSENT = show_id(1), show_id(PEOPLE)  # one has a tenth of all events, and one has none
QUIET = f"Door {DOORS}"  # it has three events, which are the oldest


def make_site(folder):
    with Store(folder, create=True) as store, store.writing():
        store.db.execute("PRAGMA cache_size = -400000")
        identity.set_time_zone(store, "Europe/Berlin")
        names = [
            groups.add(store, f"Team {n}", parse_hours("weekdays 7-19")).name for n in range(GROUPS)
        ]
        for number in range(1, PEOPLE + 1):
            people.insert(store, f"Person {number} Example", number)
            people.set_staff_number(store, number, f"S{number}")
            groups.set_person_groups(store, number, [names[0], names[number % GROUPS]])
            store.db.execute("INSERT INTO palms (person, number) VALUES (?, 1)", (number,))
            audit.record(store, "enroll", person=number)
        revocations.withdraw_many(store, list(range(2, PEOPLE, 20)))
        books = [Logbook() for _ in range(DOORS)]
        made = visits(DOORS - 1, PEOPLE - 1, 7, WRITTEN // (7 * (DOORS - 1)) + 1)
        for number, (door, fields) in enumerate(itertools.islice(made, WRITTEN)):
            books[door].write(**fields | ({"person": BUSY} if number % 10 == 0 else {}))
        for number, book in enumerate(books, 1):
            door = doors.pair(store, f"Door {number}", book.key)
            door = doors.set_socket(store, door, folder / "nothing")
            groups.set_door_groups(store, door.id, names[number % 4 :: 4])
            states.record(store, door, _status(door))
            take_in(store, door, book.lines)
        for weeks in range(EVENTS // WRITTEN - 1, 0, -1):
            store.db.execute(
                """INSERT INTO events SELECT NULL, log, seq, digest || ?1, time - ?1 * 604800,
                latest, kind, person, line FROM events WHERE id <= ?2""",
                (weeks, WRITTEN),
            )
        old = MONDAY - 400 * DAY
        books[-1].write(time=old, decision="granted", person=BUSY)
        books[-1].write("input", old, event="forced_open")
        books[-1].write("credential", old, credential="pin", decision="refused")
        take_in(store, door, books[-1].lines)


def _status(door):
    return DoorStatus(
        **dict.fromkeys(("gallery", "time_source", "last_event", "last_event_at")),
        **dict.fromkeys(("observe_only", "lockdown", "held_open", "latest_gallery"), 0),
        **{"version": "0.3.0", "recipe": 0, "key": door.key, "serving": True, "output": "relay"},
        **{"latest_digest": "", "time": datetime.now(UTC), "faults": {}, "alarms": []},
    )


def log_addresses():
    """Every combination of filters, each with a value that finds much and one that finds little."""
    filters = {
        "person": [BUSY, ABSENT],
        "door": ["Door 1", QUIET],
        "kind": ["presentation", "credential", "forced_open"],
        "decision": ["granted", "error"],
        "since": ["2024-01-01"],
        "before": [f"{MONDAY - 300.0 * DAY}_1"],
    }
    for values in itertools.product(*([None, *options] for options in filters.values())):
        yield "/log?" + urlencode({k: v for k, v in zip(filters, values, strict=True) if v})


PAGES = (
    *("/", "/doors/1", f"/doors/{DOORS}", "/groups", "/groups/0", "/groups/1", "/holidays"),
    *("/log", "/log?person=S777", "/people", "/people?q=777", "/people?offset=9950"),
    *(f"/people/{BUSY}", f"/people/{ABSENT}", "/visitors", "/audit", "/alerts", "/accounts"),
    *(f"/people/{show_id(2)}", f"/people/{BUSY}/why?door=Door+1&at=2026-01-06T09:30"),
    *("/api/doors", "/api/events", "/api/people", "/api/groups"),
)


class Timing(NamedTuple):
    first: float
    median: float
    processor: float  # of the server, its hub and the client together; a busy machine adds little
    status: int

    @property
    def passed(self):
        return self.status == 200 and self.median <= TARGET_MS


def timed(client, address, runs):
    walls, processors = [], []
    for _ in range(runs):
        wall, processor = time.perf_counter(), time.process_time()
        status = client.get(address).status_code
        walls.append(1000 * (time.perf_counter() - wall))
        processors.append(1000 * (time.process_time() - processor))
    return Timing(walls[0], statistics.median(walls), statistics.median(processors), status)


def measure(folder):
    web = Web(folder)
    with web.serving():
        client = web.client("admin")
        time.sleep(5)  # for the hub's first look at the site
        found = {address: timed(client, address, RUNS) for address in PAGES}
        once = {address: timed(client, address, 1) for address in log_addresses()}
        worst = sorted(once, key=lambda one: (once[one].status, once[one].processor))[-10:]
        found |= {one: timed(client, one, RUNS)._replace(first=once[one].first) for one in worst}
    print(f"  first  median     CPU  (ms; the last ten are the costliest of {len(once)} filters)")
    for address, one in found.items():
        missed = "" if one.passed else f"  MISSED (status {one.status})"
        print(f"{one.first:7.0f} {one.median:7.0f} {one.processor:7.0f}  {address}{missed}")
    typical = statistics.median(one.first for one in once.values())
    print(f"Over all filters, the median is {typical:.0f} ms.")
    return all(one.passed for one in found.values())


def main(_data=None, kept=None):
    with tempfile.TemporaryDirectory() as scratch:
        if not (folder := Path(kept or scratch) / "site").exists():
            began = time.monotonic()
            make_site(folder)
            print(f"Made the site in {time.monotonic() - began:.0f} s.", flush=True)
        sys.exit(not measure(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
