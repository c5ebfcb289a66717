"""Times each feature through the command and the API, on a small site and a large one.

Run it as `python -m tests.campaigns.benchmarks.features DATA [PALMS...]`. It needs 6 GB of disk.

Each person has a palm, a card and a group, and there are ten events for each. One real daemon is
the door, reached by its socket. `make fleet` times setting doors up, and `bench-pages` the pages.
"""

import csv
import itertools
import shlex
import sys
import tempfile
import time
from pathlib import Path

from device.formats import control
from device.formats.keys import show_key
from device.formats.places import remote_socket
from tests.campaigns.benchmarks import commands, distractors, roster, sites
from tests.support.logbook import Logbook
from tests.support.made_up_site import visits
from tests.support.rig import Rig
from tests.support.web import Web
from tools.common.names import show_id
from tools.logs.store import take_in
from tools.research.datasets import COEP, list_palms
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.people import groups, people, terms

SIZES, GROUPS, DAYS, JOINERS = (100, sites.LARGE), 10, 10, 20
# In this order. `{out}` is a scratch folder, and `{hand}` a whole hand's photograph.
COMMANDS = """
    push
    status
    sync
    people list
    people list 77
    people show "Member 7"
    people add "Ada Lovelace" --groups "Team 1"
    enroll "Ada Lovelace" {hands}
    identify {hand}
    explain {hand} -o {out}/explained.png
    enroll --from {out}/joiners --cropped
    people set "Member 7" --hours "Mon-Fri 8-18"
    people pin "Member 7"
    people rename "Member 8" "Bo Chen"
    people merge "Member 9" "Member 10" --yes
    people remove-palm "Member 10" 2
    people data "Member 7" {out}/data.zip
    people export {out}/people.csv
    people import {out}/people.csv --yes
    group list
    group show "Team 1"
    group join "Team 2" "Ada Lovelace"
    group set "Team 2" --hours "Mon-Fri 7-20"
    door mode front any
    visitor add "Grace Hopper" --door front
    visitor list
    holiday add 2031-12-24
    holiday import DE-BY --yes
    door schedule front "Mon-Fri 9-17"
    door list
    why "Member 7" front
    push front
    door unlock front
    door lockdown front
    revoke "Member 12"
    reinstate "Member 12"
    erase "Member 13" --yes
    logs --person "Member 7"
    logs export {out}/log.jsonl
    logs verify
    report --out {out}/report.html
    trial sheet {out}/labels.csv
    audit --person "Member 7"
    purge --dry-run
    token add payroll --role viewer
    train
    stick write {out} front
    check
    backup {out}/site.backup
    restore {out}/site.backup {out}/restored
"""


def prepare(site, rig, count):
    """Returns the id of someone whom the commands leave alone."""
    with Store(site) as store, store.writing():
        teams = [groups.add(store, f"Team {number}", None).name for number in range(GROUPS)]
        ids = [person.id for person in people.everyone(store)]
        for number, id in enumerate(ids):
            groups.set_person_groups(store, id, [teams[number % GROUPS]])
            terms.change(store, id, card=number + 1)
        front = doors.pair(store, "front", rig.start()["key"])
        doors.set_socket(store, front, remote_socket(rig.folder / "socket"))
        rig.ask(control.Pair(site_key=show_key(identity.signing_key(store).public_key())))
        groups.set_door_groups(store, front.id, ["everyone"])
        book, names = Logbook(), {show_id(number): show_id(id) for number, id in enumerate(ids)}
        for _, fields in itertools.islice(visits(1, count, DAYS, count), DAYS * count):
            book.write(**fields | {"person": names.get(fields["person"])})
        take_in(store, doors.pair(store, "shed", book.key), book.lines)
        return show_id(people.find(store, sites.name_of(20)).id)


def through_commands(site, data, out, count):
    distractors.write_folders(data, out / "joiners", JOINERS, skip=count + JOINERS)
    hand = list_palms(data, COEP)[0]
    places = {"out": [out], "hand": hand.probes[:1], "hands": hand.enrolled}
    quoted = {name: shlex.join(map(str, paths)) for name, paths in places.items()}
    for line in map(str.strip, COMMANDS.strip().splitlines()):
        done = commands.run(site, *shlex.split(line.format(**quoted)), statuses=(0, 1))
        yield line.replace("{out}/", ""), done.wall, done.processor


def requests(data, out, count, someone):
    """Each is a method, an address, and what it sends."""
    person, hand = f"/people/{someone}", list_palms(data, COEP)[1]
    with (out / "staff.csv").open("w", newline="") as file:
        csv.writer(file).writerows([roster.HEADER, *roster.staff(2 * count, 1)])
    lists = "people people?q=77 people.csv visitors groups groups/1/members doors holidays alerts"
    logs = f"audit attention events events?person={someone} events/export report"
    yield from (("GET", f"/{one}", {}) for one in f"{lists} {logs}".split())
    yield from (("GET", person + one, {}) for one in ("", "/why?door=front", "/palms", "/data"))
    probe = {"files": {"image": hand.probes[0].read_bytes()}}
    yield from (("POST", f"/palms/{one}", probe) for one in ("look", "try", "try?again"))
    images = [("images", (one.name, one.read_bytes())) for one in hand.enrolled]
    yield "POST", f"{person}/palms", {"files": images, "data": {"consent": "true"}}
    yield "POST", "/people", {"json": {"name": "Cy Young"}}
    yield "PATCH", person, {"json": {"hours": "Mon-Fri 8-18"}}
    yield "PUT", f"/groups/3/members/{someone}", {}
    yield "POST", "/visitors", {"json": {"name": "Dee Example", "doors": ["front"]}}
    yield "POST", "/holidays", {"json": {"day": "2031-12-23"}}
    yield "DELETE", "/doors/1/lockdown", {}
    yield "POST", "/doors/1/unlock", {}
    yield from (("POST", f"{person}/{one}", {}) for one in ("pin", "revoke", "reinstate"))
    yield "DELETE", person, {}
    yield "POST", "/imports", {"files": {"file": ("staff.csv", (out / "staff.csv").read_bytes())}}


def through_api(site, data, out, count, someone):
    """A job is waited for. The processor's time includes the server's work in the background."""
    with (web := Web(site)).serving():
        client = web.api("admin")
        for method, address, sent in requests(data, out, count, someone):
            settle()
            wall, processor = time.monotonic(), time.process_time()
            answer = client.request(method, f"/api{address}", **sent)
            assert answer.is_success, (address, answer.text)
            if answer.status_code == 202:
                assert (job := web.finished(client, answer))["state"] == "done", job
            name = f"{method} {address.replace(someone, 'ID')}"
            yield name, time.monotonic() - wall, time.process_time() - processor


def settle():
    """Until the server has pushed what the last request changed."""
    used = 1
    while used > 0.01:
        before = time.process_time()
        time.sleep(0.3)
        used = time.process_time() - before


def measure(data, count):
    with tempfile.TemporaryDirectory() as scratch, Rig((out := Path(scratch)) / "door") as rig:
        someone = prepare(site := sites.copy_to(out / "site", data, count), rig, count)
        print(f"{count:,} palms. Seconds in all, and of processor:")
        for name, wall, processor in itertools.chain(
            through_commands(site, data, out, count), through_api(site, data, out, count, someone)
        ):
            print(f"{wall:7.2f} {processor:7.2f}  {name}", flush=True)


if __name__ == "__main__":
    for size in map(int, sys.argv[2:] or SIZES):
        measure(Path(sys.argv[1]), size)
