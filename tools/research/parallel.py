"""Run independent jobs, one per core, with a progress bar."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import cv2
from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import track

Result = TypeVar("Result")


def run_all(jobs: Sequence[Callable[[], Result]], title: str) -> list[Result]:
    results = Parallel(n_jobs=-1, return_as="generator")(delayed(_run)(job) for job in jobs)
    return list(track(results, title, len(jobs), console=Console(stderr=True), transient=True))


def _run(job: Callable[[], Result]) -> Result:
    cv2.setNumThreads(1)
    return job()
