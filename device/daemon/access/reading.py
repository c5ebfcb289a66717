"""Recognising one presentation, and what the log says of it."""

import base64
import time
from collections.abc import Callable, Iterable
from statistics import median

import numpy as np

from device.capture.ambient import Spoiled
from device.daemon.state.gallery_manager import InstalledGallery
from device.formats.events import Candidate, Frame, Measurements, Quality
from device.formats.members import show_id
from device.pipeline.arrays import Grey
from device.pipeline.extractor import Sample
from device.pipeline.locate.quality import sharpness
from device.pipeline.match.burst import AGREEING, Burst
from device.pipeline.match.decision import Decision
from device.pipeline.recipe import RECIPE
from device.pipeline.retry import Reason, RetryError

Extract = Callable[[Grey], Sample]  # raises RetryError


def examine(shot: Grey | Spoiled, extract: Extract) -> Sample | Reason | Spoiled:
    try:
        return shot if isinstance(shot, Spoiled) else extract(shot)
    except RetryError as retry:
        return retry.reason


class Reading:
    """Searches the gallery for each frame of one presentation, until the burst is settled."""

    def __init__(self, installed: InstalledGallery, most_frames: int) -> None:
        self.installed, self.burst = installed, Burst(most_frames)
        self.unusable: list[Reason | Spoiled] = []
        self._qualities: list[tuple[float, ...]] = []
        self._began = time.monotonic()
        self._extracting = self._matching = 0.0

    def take(self, shots: Iterable[Grey | Spoiled], extract: Extract) -> None:
        for shot in shots:
            began = time.monotonic()
            sample = examine(shot, extract)
            extracted = time.monotonic()
            self._extracting += extracted - began
            if not isinstance(sample, Sample):
                self.unusable.append(sample)
                continue
            self.burst.take(self.installed.recogniser.identify(sample, self.installed.gallery))
            self._matching += time.monotonic() - extracted
            self._qualities.append(_quality(sample))
            if self.burst.settled:
                return

    @property
    def conclusive(self) -> bool:
        """Whether there were enough usable frames for anyone to have passed."""
        return len(self.burst.decisions) >= AGREEING or self.burst.ambiguous

    def report(self) -> Measurements:
        deciding = self.burst.deciding
        times = self._extracting, self._matching, time.monotonic() - self._began
        extract, match, total = (round(1000 * seconds, 1) for seconds in times)
        return Measurements(
            candidates=_top_two(deciding) if deciding else [],
            threshold=round(self.burst.threshold(deciding), 3) if deciding else None,
            frames=self._frames(),
            unusable=[why.name.lower() for why in self.unusable],
            quality=_median_quality(self._qualities) if self._qualities else None,
            ms={"extract": extract, "match": match, "total": total},
            gallery=self.installed.edition.number,
            model=self.installed.model,
            recipe=RECIPE,
        )

    def _frames(self) -> list[Frame | None]:
        frames: list[Frame | None] = []
        compared = []
        for decision in self.burst.decisions:
            if not (best := decision.best):
                frames.append(None)
                continue
            person, score = show_id(best.palm.person), round(best.score, 3)
            evidence = round(best.evidence, 4)
            frame = Frame(person=person, palm=best.palm.id, score=score, evidence=evidence)
            frames.append(frame)
            compared.append((best.evidence, frame, best.comparison.features))
        # Only for as many as must pass, to keep the event small.
        for _, frame, features in sorted(compared, key=lambda one: -one[0])[:AGREEING]:
            frame["features"] = base64.b64encode(features.astype("<f2").tobytes()).decode()
        return frames


def _top_two(decision: Decision) -> list[Candidate]:
    """The best palm of each of the two best people."""
    best: dict[int, Candidate] = {}
    for one in decision.candidates:
        person, score = one.palm.person, round(one.score, 3)
        best.setdefault(person, {"person": show_id(person), "palm": one.palm.id, "score": score})
    return list(best.values())[:2]


def _quality(sample: Sample) -> tuple[float, ...]:
    crop = sample.crop
    width = float(np.linalg.norm(crop.corners[1] - crop.corners[0]))
    return sharpness(crop), float(np.median(crop.pixels[crop.skin])), float(crop.skin.mean()), width


def _median_quality(frames: list[tuple[float, ...]]) -> Quality:
    sharp, bright, skin, width = (round(median(one), 3) for one in zip(*frames, strict=True))
    return Quality(sharpness=sharp, brightness=bright, skin=skin, width=width)
