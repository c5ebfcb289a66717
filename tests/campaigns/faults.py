"""The real daemon, with real palms, under every fault.

Run it as `python -m tests.campaigns.faults DATA [KILLS [FAULT...]]`.

It runs in a mount namespace of its own, where it can make a small disk and fill it.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

from device.formats import control
from device.formats.chain import breaks
from device.formats.revocations import Ledger, Revocation
from device.pipeline.kernel import CACHE
from tests.campaigns.kills import kills
from tests.support.rig import Rig, until
from tests.support.town import VISITOR, Town

INSIDE = "PALMGATE_FAULTS_NAMESPACE"
UNSHARE = ["unshare", "--map-root-user", "--mount"]


def serving(rig, **how):
    """Start the daemon, and say how long it took."""
    began = time.monotonic()
    assert rig.start(**how)["serving"]
    return f"serving after {time.monotonic() - began:.1f} s"


def camera(fault):
    def scenario(town, rig):
        town.commission(rig)
        rig.stage.break_camera(fault)
        until(lambda: "camera" in rig.status()["faults"])
        time.sleep(2)
        assert not rig.status()["serving"]
        rig.stage.break_camera(None)
        began = time.monotonic()
        until(lambda: rig.status()["serving"])
        took = time.monotonic() - began
        town.check_door(rig)
        return f"serving after {took:.1f} s"

    return scenario


def frozen_on_a_member(town, rig):
    town.commission(rig)
    name = rig.stage.present(town.member.probes, stay=3)
    until(lambda: rig.stage.shown(name))
    rig.stage.break_camera("repeat")
    until(lambda: "camera" in rig.status()["faults"])
    time.sleep(2)
    assert not rig.pulses()
    return "stayed locked"


def full_disk(town, rig):
    assert INSIDE in os.environ, "this needs `unshare --map-root-user --mount` to be allowed"
    rig.state.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "disk", rig.state], check=True)

    def fill():
        with (rig.state / "filler").open("ab", 0) as filler, contextlib.suppress(OSError):
            while filler.write(bytes(4096)):
                pass

    def enter():
        before = len(rig.pulses())
        rig.stage.present(town.member.probes)
        until(lambda: len(rig.pulses()) > before)

    try:
        town.commission(rig)
        committed = rig.lines()
        fill()
        until(lambda: enter() or rig.status()["events_lost"] >= 3)
        revoked = Ledger(frozenset(Revocation(VISITOR, token) for token in range(1000))).pack()
        assert "revocations" not in rig.ask(control.Revocations(), revoked)["faults"]
        for _ in range(2):  # the second finds the room that the first gave back taken
            assert town.install(rig, leaver=False)["gallery"]["saved"]
            fill()
        rig.kill()
        took = serving(rig)
        assert rig.status()["revoked"] == 1
        enter()
        opened, lost = len(rig.pulses()), rig.status()["events_lost"]
        rig.stage.present(town.leaver.probes)
        until(lambda: "decision=refused" in rig.said())
        assert len(rig.pulses()) == opened

        (rig.state / "filler").unlink()
        gaps = until(lambda: rig.events("gap"))
        assert sum(gap["lost"] for gap in gaps) > lost
        assert rig.lines()[: len(committed)] == committed
        assert not list(breaks(rig.lines()))
        return f"opened, revoked, {took}, {sum(gap['lost'] for gap in gaps)} events in the gap"
    finally:
        rig.kill()
        subprocess.run(["umount", rig.state], check=True)


def corrupt_gallery(town, rig):
    town.commission(rig)
    earlier = (rig.state / "gallery").read_bytes()
    town.install(rig, leaver=False)
    current = (rig.state / "gallery").read_bytes()
    for wrong in (current[:9000] + bytes(512) + current[9512:], current[:9000], earlier):
        rig.kill()
        (rig.state / "gallery").write_bytes(wrong)
        rig.start()
        until(lambda: not rig.status()["serving"])  # a damaged palm is found when it is read
        assert rig.present(town.leaver.probes)["reason"] == "no_gallery"
    status = rig.ask(control.Install(), current)
    rig.ask(control.InstallPart(), town.part(status, dropped=[VISITOR]))
    rig.kill()
    (rig.state / "gallery.parts").unlink()
    assert not rig.start()["serving"]
    assert not rig.pulses()
    assert town.install(rig, leaver=False)["serving"]
    town.check_door(rig)
    return "out of service until installed again"


def corrupt_log(town, rig):
    town.commission(rig)
    town.check_door(rig)
    committed = rig.lines()
    rig.kill()
    with (rig.state / "events.db").open("r+b") as log:
        log.write(os.urandom(4096))  # the header and the schema
    took = serving(rig)
    assert rig.lines()[: len(committed)] == committed
    assert [gap["cause"] for gap in rig.events("gap")] == ["damaged"]
    assert not list(breaks(rig.lines()))
    town.check_door(rig)
    return f"{len(committed)} of {len(committed)} events salvaged, {took}"


def corrupt_kernel_cache(town, rig):
    cache = rig.folder / "cache"
    shutil.copytree(CACHE, cache / CACHE.name)
    rig.environment["NUMBA_CACHE_DIR"] = str(cache)
    town.commission(rig)
    rig.kill()
    for index, file in enumerate(cache.rglob("*.nb?")):
        half = file.read_bytes()[: file.stat().st_size // 2]
        file.write_bytes(half + (bytes(len(half)) if index % 2 else b""))
    took = serving(rig)
    town.check_door(rig)
    return f"{took}, with compilation"


def clock_at_1970(town, rig):
    town.commission(rig)
    assert rig.present(town.visitor.probes)["decision"] == "granted"
    rig.stop()
    took = serving(rig, prelude="import time; time.time = time.monotonic")
    assert "clock" in rig.status()["faults"]
    assert rig.present(town.visitor.probes)["reason"] == "clock_untrusted"
    town.check_door(rig)
    assert [event["time_trusted"] for event in rig.events("start")] == [True, False]
    times = [event["time"] for event in rig.events("presentation")]
    assert times == sorted(times)
    return f"admits only the unrestricted, {took}"


def main(data, count, only):
    scenarios = {
        "camera hangs": camera("hang"),
        "camera vanishes": camera("vanish"),
        "camera repeats a frame": camera("repeat"),
        "camera freezes on a member": frozen_on_a_member,
        "full disk": full_disk,
        "corrupt gallery": corrupt_gallery,
        "corrupt log": corrupt_log,
        "clock at 1970": clock_at_1970,
        "corrupt kernel cache": corrupt_kernel_cache,
        "kill -9": lambda town, rig: kills(town, rig, count),
        "kill -9 among parts": lambda town, rig: kills(town, rig, count, parts=True),
    }
    scenarios = {name: scenarios[name] for name in only or scenarios}
    town, rows, failed = Town(data), [], 0
    for name, scenario in scenarios.items():
        print(f"{name}...", flush=True)
        with tempfile.TemporaryDirectory() as at, Rig(Path(at), options=["--cropped"]) as rig:
            try:
                rows.append(f"{name:<28}ok: {scenario(town, rig)}")
            except Exception as error:
                traceback.print_exc()
                rows.append(f"{name:<28}FAILED: {error!r}")
                failed += 1
    print("", *rows, sep="\n")
    print(f"\n{len(rows) - failed} of {len(rows)} faults survived.")
    return int(failed > 0)


if __name__ == "__main__":
    if not Path(sys.argv[1]).is_dir():
        sys.exit(f"There are no data sets at {sys.argv[1]}: see docs/measurements/data.md.")
    if INSIDE not in os.environ and subprocess.run([*UNSHARE, "true"]).returncode == 0:
        os.execvpe(UNSHARE[0], UNSHARE + sys.orig_argv, os.environ | {INSIDE: "1"})
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 200, sys.argv[3:]))
