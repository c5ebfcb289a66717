"""`kill -9` at random moments, while hands are shown and galleries swapped, whole or by parts."""

import contextlib
import json
import random
import statistics
import threading
import time

from device.formats import control
from device.formats.chain import breaks
from device.formats.members import show_id
from tests.support.rig import RELAY
from tests.support.town import ENROLLED, LEAVER

LONGEST_LIFE = 2.0  # seconds: two presentations


def kills(town, rig, count, *, parts=False):
    rng = random.Random(1)
    town.commission(rig)
    town.install(rig, leaver=False)
    rig.kill()
    acknowledged, committed, starts = town.number, [], []
    allowed, told = {}, {}  # for each process: whom it may admit, and the events it said it logged
    starting = swapping = 0
    palms = {town.number: ENROLLED - 1}  # in each gallery

    def next_gallery():
        """A part sends three members again, and takes the last one out or brings them back."""
        stored, last = rig.state / "gallery.parts", ENROLLED - 1
        if not parts or (stored.exists() and stored.stat().st_size > 20e6):
            palms[town.number + 1] = ENROLLED - 1
            return control.Install(), town.gallery(leaver=False)
        changed, out = rng.sample(range(LEAVER + 1, last), 3), rng.random() < 0.5
        palms[town.number + 1] = ENROLLED - 1 - out
        change = (changed, [last]) if out else ([*changed, last], [])
        return control.InstallPart(), town.part(rig.ask(control.Status()), *change, leaver=False)

    def restart():
        began = time.monotonic()
        status = rig.start()
        starts.append(time.monotonic() - began)
        assert status["serving"], status
        assert status["gallery"]["number"] >= acknowledged, "a gallery was lost"
        assert status["gallery"]["palms"] == palms[status["gallery"]["number"]]
        assert not rig.header.level(RELAY), "the relay stayed on"
        assert not any(pulse.pid == rig.process.pid for pulse in rig.pulses())
        lines = rig.lines()
        assert lines[: len(committed)] == committed, "an event was lost"
        committed[:] = lines
        return rig.events("start")[-1]["seq"]

    for done in range(count):
        if done % 20 == 0:
            print(f"  {done} of {count}", flush=True)
        if starts and rng.random() < 0.2:
            rig.launch()
            time.sleep(rng.uniform(0, min(starts)))
            rig.kill()
            starting += 1
            continue
        first = restart()
        rig.ask(control.ClearAlarms())
        index = rng.choice([None, LEAVER, rng.randrange(LEAVER + 1, len(town.members))])
        hand = rng.choice(town.strangers) if index is None else town.members[index]
        allowed[first] = rig.process.pid, None if index in (None, LEAVER) else show_id(index)
        for _ in range(4):
            rig.stage.present(rng.sample(hand.probes, 5))
        killer = threading.Timer(rng.uniform(0, LONGEST_LIFE), rig.process.kill)
        killer.start()
        with contextlib.suppress(control.ControlError, OSError):
            while True:
                time.sleep(rng.uniform(0, 0.03))
                request, file = next_gallery()
                if killer.finished.is_set():
                    break
                swapping += 1  # taken back if the swap ends
                acknowledged = rig.ask(request, file)["gallery"]["number"]
                swapping -= 1
        killer.join()
        assert rig.process.wait() == -9, rig.said()
        assert "gallery_refused" not in rig.said()
        assert "reason=fault" not in rig.said()
        told[first] = [line.split()[0] for line in rig.said().split("\n")[:-1]]
        for waiting in rig.stage.waiting():
            waiting.unlink()

    restart()
    assert not list(breaks(committed))
    opened, refused = _audit(rig, [json.loads(line) for line in committed], allowed, told)
    assert count < 50 or min(starting, swapping, opened, refused) > 0, "the run proves too little"
    return (
        f"{count} kills ({starting} in start-up, {swapping} in a swap); {opened} right unlocks, "
        f"0 wrong, {refused} refusals; {len(committed)} events, 0 lost; serving after "
        f"{statistics.median(starts):.1f} s, at worst {max(starts):.1f} s"
    )


def _audit(rig, events, allowed, told):
    """Every pulse has its event, for the right person. Returns the pulses and the refusals."""
    lives = {}
    for event in events:
        if event["kind"] == "start":
            life = lives[event["seq"]] = []
        life.append(event)
    pulses = [pulse.pid for pulse in rig.pulses()]
    assert set(pulses) <= {pid for pid, person in allowed.values() if person}, "a wrong unlock"
    for first, (pid, person) in allowed.items():
        granted = [event["person"] for event in lives[first] if event.get("decision") == "granted"]
        assert set(granted) <= {person}, "a wrong unlock"
        assert pulses.count(pid) <= len(granted), "an unlock was not logged"
        logged = [event["kind"] for event in lives[first]]
        assert all(logged.count(kind) >= told[first].count(kind) for kind in told[first]), told[
            first
        ]
    return len(pulses), sum(event.get("decision") == "refused" for event in events)
