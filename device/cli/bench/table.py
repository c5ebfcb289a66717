"""Trials side by side, in words."""

from collections.abc import Sequence

from device.cli.bench.stages import STAGES
from device.cli.bench.trial import Trial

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
