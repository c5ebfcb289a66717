"""Measures one gallery, in a temporary folder with its own keys, and tabulates the results."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import cv2
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.cli.bench import BenchError
from device.cli.bench.daemon import megabytes, running
from device.cli.bench.stages import STAGES, Searches, time_searches
from device.daemon.state.folder import door_key
from device.daemon.state.gallery_manager import GalleryManager
from device.daemon.state.persistent_state import PersistentState
from device.formats.envelope import Sealer
from device.formats.gallery import Contents, pack
from device.formats.keys import show_key
from device.formats.members import WEEK, Terms
from device.models.load import default_model
from device.pipeline.arrays import Grey
from device.pipeline.match.gallery import Entry

IDLE_SECONDS = 3
PALM_BYTES = 60_000  # with five templates
COPIES = 3  # of the gallery: in force, held in reserve, and being pushed
LEFT_FREE = 200 << 20  # bytes, for the real door's log

FIGURES = {
    "file_mb": "Gallery file, MB",
    "start_s": "Start to ready, s",
    "resident_mb": "Resident memory, MB",
    "peak_mb": "  at most, with a swap",
    "idle_percent": "Idle, % of a core",
    "swap_s": "Install a gallery, s",
    "first_frame_ms": "A frame after start, ms",
    "swapped_frame_ms": "A frame after a swap, ms",
}


@dataclass(frozen=True)
class Trial:
    palms: int
    searches: Searches
    file_mb: float
    start_s: float
    resident_mb: float
    peak_mb: float  # start-up and a swap included
    idle_percent: float  # of one core
    swap_s: float
    first_frame_ms: float  # in the daemon, of its first presentation
    swapped_frame_ms: float  # and of the first after a swap


def use_one_core() -> None:
    """For this thread, and the threads and daemons that it starts."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)


def check_room(scratch: Path, palms: int) -> None:
    free, needed = shutil.disk_usage(scratch).free, COPIES * PALM_BYTES * palms + LEFT_FREE
    if free < needed:
        raise BenchError(
            f"{palms:,} palms need {needed >> 20} MiB free in {scratch}, which has {free >> 20}: "
            "use --scratch, or fewer --palms"
        )


def contents_of(palms: Iterable[Entry], people: int) -> Contents:
    """People are numbered from 0. Each has a card and hours, which admit them all week."""
    members = {person: Terms(card=person, hours=((0, WEEK),)) for person in range(people)}
    return Contents(datetime.now(UTC), ZoneInfo("UTC"), members, palms, default_model())


def run_trial(contents: Contents, probes: Iterable[Grey], member: Grey, scratch: Path) -> Trial:
    with tempfile.TemporaryDirectory(prefix="palmgate-", dir=scratch.absolute()) as name:
        folder = Path(name)
        palms, searches = _search(folder, contents, probes)
        cv2.imwrite(str(hand := folder / "hand.png"), member)
        with running(folder) as daemon:
            idle = daemon.share_of_a_core(IDLE_SECONDS)
            first, resident = daemon.present(hand), megabytes(daemon.pid)
            swap = daemon.install(folder / "next")
            swapped = daemon.present(hand)
            resident = max(resident, megabytes(daemon.pid))
            return Trial(
                palms,
                searches,
                file_mb=round((folder / "next").stat().st_size / 1e6, 1),
                start_s=round(daemon.start_seconds, 2),
                resident_mb=round(resident),
                # The kernel brings its peak up to date only now and then.
                peak_mb=round(max(resident, megabytes(daemon.pid, "VmHWM"))),
                idle_percent=round(100 * idle, 1),
                swap_s=round(swap, 2),
                first_frame_ms=round(first, 1),
                swapped_frame_ms=round(swapped, 1),
            )


def _search(folder: Path, contents: Contents, probes: Iterable[Grey]) -> tuple[int, Searches]:
    """Leaves a paired door's state, and the gallery to follow the one in it."""
    (state := folder / "state").mkdir(mode=0o700)
    site, door = Ed25519PrivateKey.generate(), door_key(state)

    def write(path: Path, contents: Contents, number: int) -> None:
        with path.open("wb") as out:
            pack(contents, Sealer(out, number, site, door.public_key()))
            os.fsync(out.fileno())  # or the writing would go on beside the timing

    with closing(PersistentState(state / "memory")) as persistent_state:
        persistent_state.update(site_key=show_key(site.public_key()))
        write(state / "gallery", contents, 1)
        gallery_manager = GalleryManager(state, door, persistent_state)
        if not (installed := gallery_manager.current):
            raise BenchError(gallery_manager.failure)
        write(folder / "next", installed.contents, 2)
        return len(installed.gallery), time_searches(installed, probes)


def table(trials: Sequence[Trial]) -> str:
    rows = {"Palms": [f"{trial.palms:,}" for trial in trials], "Median / 99th percentile, ms": []}
    for stage in STAGES:
        spreads = (trial.searches.stages[stage] for trial in trials)
        rows[f"  {stage}"] = [f"{one.median_ms:.1f} / {one.p99_ms:.1f}" for one in spreads]
    counts = (trial.searches for trial in trials)
    rows["Matched / refused / retry"] = [f"{n.matched}/{n.refused}/{n.retries}" for n in counts]
    for key, label in FIGURES.items():
        rows[label] = [f"{getattr(trial, key):g}" for trial in trials]
    lines = (f"{label:<28}" + "".join(f"{cell:>15}" for cell in row) for label, row in rows.items())
    return "\n".join(line.rstrip() for line in lines)
