"""Members, strangers and any number of distractors, all made from a few frames."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from device.capture.shows import read_frame
from device.capture.stage import Act, read_presentation
from device.cli.bench import BenchError
from device.models.load import load_extractor
from device.pipeline.arrays import Grey
from device.pipeline.extractor import Sample
from device.pipeline.match.gallery import Palm
from device.pipeline.retry import RetryError

TEMPLATES = 5  # a palm
MOST_HANDS = 20
METHOD = (
    "Each hand is enrolled from five slightly moved copies of its frames, and searched for with "
    "other such copies; mirrored, it stands for a stranger. Distractors are its crops turned by "
    "quarters, repeated with their sketches shuffled. This measures time, not accuracy."
)


class Hands:
    def __init__(self, paths: Sequence[Path]) -> None:
        """Each path is one hand: an image, or a folder of images."""
        if len(paths) > MOST_HANDS:
            raise BenchError(f"give at most {MOST_HANDS} hands, not {len(paths)}")
        self._random = np.random.default_rng(0)
        self.frames = [_usable_frames(path) for path in paths]
        self._enrolled = [self._samples(own) for own in self.frames]

    def probes(self, count: int) -> Iterator[Grey]:
        """Members and strangers in turn."""
        for turn, frames in zip(range(count), cycle(self.frames * 2), strict=False):
            frame = frames[self._random.integers(len(frames))]
            yield self._moved(frame[:, ::-1] if turn // len(self.frames) % 2 else frame)

    def palms(self, count: int) -> Iterator[Palm]:
        """The members, then distractors."""
        for index, samples in enumerate(self._enrolled[:count]):
            yield Palm(index, index, tuple(sample.template for sample in samples))
        turned = [_turned(samples, turns) for samples in self._enrolled for turns in (1, 2, 3)]
        for index, palm in zip(range(len(self._enrolled), count), cycle(turned), strict=False):
            order = self._random.permutation(palm.sketches.shape[1])
            shuffled = (replace(one, sketch=one.sketch[order]) for one in palm.templates)
            yield Palm(index, index, tuple(shuffled), palm.lines)

    def _samples(self, frames: list[Grey]) -> list[Sample]:
        samples = []
        for frame in islice(cycle(frames), TEMPLATES):
            try:
                samples.append(load_extractor().extract(self._moved(frame)))
            except RetryError:
                samples.append(load_extractor().extract(frame))
        return samples

    def _moved(self, frame: Grey) -> Grey:
        """As a steady hand moves between two frames, with a sensor's noise."""
        height, width = frame.shape
        turn, zoom, *shift = self._random.uniform(-1, 1, 4) * (4, 0.02, 5, 5)
        warp = cv2.getRotationMatrix2D((width / 2, height / 2), turn, 1 + zoom)
        warp[:, 2] += shift
        moved = cv2.warpAffine(frame, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)
        noise = self._random.integers(-2, 3, frame.shape, np.int16)
        return np.clip(moved + noise, 0, 255).astype(np.uint8)


def _usable_frames(path: Path) -> list[Grey]:
    frames, why = [], "it has no images"
    with suppress(ValueError):  # an empty folder
        hand = read_presentation(path)
        for image in hand.images if isinstance(hand, Act) else ():
            try:
                load_extractor().extract(frame := read_frame(image))
                frames.append(frame)
            except RetryError as retry:
                why = str(retry.reason)
            except ValueError as error:
                why = str(error)
    if not frames:
        raise BenchError(f"{str(path)!r} shows no usable palm: {why}")
    return frames


def _turned(samples: list[Sample], turns: int) -> Palm:
    crops = (
        replace(
            sample.crop,
            pixels=np.rot90(sample.crop.pixels, turns).copy(),
            skin=np.rot90(sample.crop.skin, turns).copy(),
        )
        for sample in samples
    )
    return Palm(0, 0, tuple(load_extractor().describe(crop).template for crop in crops))
