"""Recognising one presentation, and what the log says of it."""

import base64
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median, mode

import numpy as np

from device.capture.ambient import Spoiled
from device.capture.photographs import PalmFlash
from device.capture.relief.check import Relief, ReliefCheck, Surface
from device.daemon.state.installed_gallery import InstalledGallery
from device.formats.events import Candidate, Frame, Measurements, Quality
from device.formats.members import show_id
from device.pipeline.arrays import Grey
from device.pipeline.extractor import Extractor, Sample
from device.pipeline.locate.crop import Crop
from device.pipeline.locate.quality import inspect, sharpness
from device.pipeline.match.burst import AGREEING, Burst
from device.pipeline.match.decision import Decision
from device.pipeline.recipe import RECIPE
from device.pipeline.retry import Reason, RetryError

MOST_RELIEF_FLASHES = 3  # that are pooled before a doubtful hand is asked to try again
# A recording of a hand fits one flash's order in 8, and so many flashes in a row once in 512.
WARY_FLASHES = 3


@dataclass(frozen=True)
class Shot:
    """A photograph with a usable palm."""

    photograph: Grey | None  # None if only its crop was made
    sample: Sample
    decision: Decision | None  # of the search, if there was one
    extract_seconds: float
    match_seconds: float

    @property
    def misgiving(self) -> Reason | None:
        return self.sample.crop.misgiving


def examine(
    flash: PalmFlash,
    extractor: Extractor,
    installed: InstalledGallery | None,
    *,
    cropped: bool,
    whole: bool,
) -> tuple[list[Shot], list[Reason | Spoiled]]:
    """Work on each of a flash's photographs as it comes, and search `installed` for it.

    Returns those that are usable, and why the others are not. None is usable unless all the frames
    show the same skin. With `whole`, the photographs are kept and their palms are located afresh,
    as a site will have to when it enrols them.
    """
    shots: list[Shot] = []
    unusable: list[Reason | Spoiled] = []
    decision = None
    for picture in flash.photographs() if whole or not flash.crop else flash.crops():
        began = time.monotonic()
        try:
            if isinstance(picture, Crop):
                photograph, crop = None, picture
            else:
                photograph, crop = picture, extractor.crop(picture, cropped=cropped, lenient=True)
            sample = extractor.describe(inspect(crop))
        except RetryError as retry:
            unusable.append(retry.reason)
            continue
        extracted = time.monotonic()
        if installed:
            decision = installed.recogniser.identify_again(sample, installed.gallery, decision)
        times = extracted - began, time.monotonic() - extracted
        shots.append(Shot(photograph, sample, decision, *times))
    if shots and not flash.steady:
        return [], [*unusable, Spoiled.UNSTEADY]
    return shots, unusable


class SkinTest:
    """The verdict on one palm's relief so far. Doubtful flashes are pooled, and paper is final."""

    def __init__(self, check: ReliefCheck | None) -> None:
        """With no check, as at a door that accepts prints, everything is skin."""
        self._check = check
        self.reliefs: list[Relief] = []
        self.surface = Surface.DOUBTFUL if check else Surface.SKIN
        self.suspect = False  # a flash was paper, or made no sense under its lights
        self.skin_flashes = 0  # in a row

    def judge(self, flash: PalmFlash, crop: Crop, *, wary: bool = False) -> None:
        if not self._check or self.surface is Surface.PAPER:
            return
        doubtful = [one for one in self.reliefs if one.surface is Surface.DOUBTFUL]
        self.reliefs.append(relief := self._check.judge(flash.frames, crop, doubtful))
        self.suspect |= relief.surface is Surface.PAPER or relief.slopes is None
        self.skin_flashes = self.skin_flashes + 1 if relief.surface is Surface.SKIN else 0
        unconfirmed = (wary or self.suspect) and 0 < self.skin_flashes < WARY_FLASHES
        self.surface = Surface.DOUBTFUL if unconfirmed else relief.surface


class Reading:
    """Takes the flashes of one palm until it is known whose it is, and that it is skin."""

    def __init__(
        self, installed: InstalledGallery, most_frames: int, skin: SkinTest, began: float
    ) -> None:
        """`began` is the time.monotonic() at which its first frame came."""
        self.installed, self.burst, self.skin = installed, Burst(most_frames), skin
        self.unusable: list[Reason | Spoiled] = []
        self._qualities: list[tuple[float, ...]] = []
        self._began = began
        self._extracting = self._matching = 0.0
        self._relief_flashes = 0
        self._misgivings: list[Reason] = []
        self.resembles: int | None = None  # whose palm last passed, whether or not it was skin

    def take(
        self, flash: PalmFlash, shots: Sequence[Shot], was_copied: Callable[[int], bool]
    ) -> None:
        """Count a flash's searches. Its relief counts only for a palm that it matched."""
        was_matched, matched = self.burst.person is not None, None
        for shot in shots:
            assert shot.decision
            self._extracting += shot.extract_seconds
            self._matching += shot.match_seconds
            if not self.burst.settled:
                self.burst.take(shot.decision)
                self._misgivings += [shot.misgiving] if shot.misgiving else []
                self._qualities.append(_quality(shot.sample))
            if self._passes(shot.decision):
                matched = shot
        if matched and matched.decision and (best := matched.decision.best):
            self.resembles = best.palm.person
            self.skin.judge(flash, matched.sample.crop, wary=was_copied(best.palm.person))
        self._relief_flashes += bool(matched) or was_matched

    @property
    def person(self) -> int | None:
        """Whose hand this is. A print of a palm is nobody's."""
        return self.burst.person if self.skin.surface is Surface.SKIN else None

    @property
    def doubtful(self) -> bool:
        """Whether the palm has matched, and may or may not be skin."""
        return self.burst.person is not None and self.skin.surface is Surface.DOUBTFUL

    @property
    def is_print(self) -> bool:
        return self.skin.surface is Surface.PAPER

    @property
    def misgiving(self) -> Reason | None:
        """A frame that passes overrules the locator, so that its mistake turns no member away."""
        holds = self.resembles is None and 2 * len(self._misgivings) > len(self.burst.decisions)
        return mode(self._misgivings) if holds else None

    @property
    def settled(self) -> bool:
        if self.doubtful:
            return self._relief_flashes >= MOST_RELIEF_FLASHES and not self.skin.skin_flashes
        return self.burst.settled or self.is_print

    @property
    def conclusive(self) -> bool:
        """Whether there were enough usable frames for anyone to have passed."""
        return len(self.burst.decisions) >= AGREEING or self.burst.ambiguous or self.is_print

    def report(self) -> Measurements:
        deciding = self.burst.deciding
        times = self._extracting, self._matching, time.monotonic() - self._began
        extract, match, total = (round(1000 * seconds, 1) for seconds in times)
        report = Measurements(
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
        for relief in self.skin.reliefs[-1:]:
            report["relief"] = {
                "strength": round(relief.strength, 4),
                "odds": round(relief.odds, 1),
            }
        return report

    def _passes(self, decision: Decision) -> bool:
        best, person = decision.best, self.burst.person
        if best is None or best.score < self.burst.threshold(decision):
            return False
        return person in (None, best.palm.person)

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
