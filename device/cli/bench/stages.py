"""Timing each stage from a frame to a decision, as the daemon runs them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from time import perf_counter

import numpy as np

from device.cli.bench import BenchError
from device.daemon.state.installed_gallery import InstalledGallery
from device.models.load import load_extractor
from device.pipeline.arrays import Grey
from device.pipeline.locate.quality import inspect
from device.pipeline.match.gallery import Gallery, Palm
from device.pipeline.retry import RetryError
from device.pipeline.shortlist.posed import Posed

STAGES = ("locate", "quality", "describe", "shortlist", "compare", "total")


@dataclass(frozen=True)
class Spread:
    median_ms: float
    p99_ms: float


@dataclass(frozen=True)
class Searches:
    stages: dict[str, Spread]
    matched: int
    refused: int
    retries: int  # not timed: they end early, and would flatter the figures


class _Watched(Gallery):
    """Stands for a gallery, and notes when its first shortlist was ready."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery, self.ready_at = gallery, 0.0

    def __len__(self) -> int:
        return len(self._gallery)

    def shortlists(self, posed: Posed, count: int) -> Iterator[list[Palm]]:
        lists = self._gallery.shortlists(posed, count)
        first, self.ready_at = next(lists), perf_counter()
        return chain([first], lists)


def time_searches(installed: InstalledGallery, frames: Iterable[Grey]) -> Searches:
    extractor, gallery = load_extractor(), _Watched(installed.gallery)
    moments, matched, retries = [], 0, 0
    for frame in frames:
        try:
            began = perf_counter()
            crop, located = extractor.crop(frame), perf_counter()
            crop, inspected = inspect(crop), perf_counter()
        except RetryError:
            retries += 1
            continue
        sample, described = extractor.describe(crop), perf_counter()
        matched += installed.recogniser.identify(sample, gallery).matched
        moments.append((began, located, inspected, described, gallery.ready_at, perf_counter()))
    if not moments:
        raise BenchError("no frame showed a usable palm")
    spans = 1000 * np.diff(moments)
    figures = np.percentile(np.c_[spans, spans.sum(axis=1)], (50, 99), axis=0).round(2).T.tolist()
    stages = {name: Spread(*pair) for name, pair in zip(STAGES, figures, strict=True)}
    return Searches(stages, matched, len(moments) - matched, retries)
