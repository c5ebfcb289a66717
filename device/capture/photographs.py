"""Ordinary photographs from the frames of one flash, with the room's light taken out.

A flash has six frames: two under the dim light alone, then four lit ones that go round the ring.
Opposite lights add up to an even one. The hand moves meanwhile, so each frame is first shifted
to where the hand was in the first lit one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from device.capture.ambient import Region, ring_share
from device.capture.flash import REFERENCES
from device.capture.patch import SAMPLES, Skin, Square, detail
from device.capture.relief.frames import LitFrame
from device.capture.tone import to_grey, to_light
from device.pipeline.arrays import Floats, Grey
from device.pipeline.locate.crop import SIZE, SURROUND, Crop
from device.pipeline.locate.pose import chain, of_corners, view, window

FIRST_LIT = REFERENCES
WHOLE_FRAME: Region = (slice(None), slice(None))
REACH = 6  # samples of about 1 mm that the hand may move between two frames
# The correlation of two successive frames' creases. A palm at grey 32 gives 0.65 or more, and two
# different palms under 0.4.
LEAST_LIKENESS = 0.45
# Grey levels. An unlit frame with less detail than this shows only noise, and changes no match.
FAINTEST_DETAIL = 0.3
# Multiples of the palm's mean grey level, and the share of the frame that is over the first.
OUTSHINING, BRIGHTEST_SKIN, OUTSHINING_SHARE = 2.0, 1.35, 0.1


class PalmFlash:
    """A flash with a palm in view, whose last frames may still be on their way."""

    def __init__(
        self,
        taken: Sequence[LitFrame],
        coming: Iterator[LitFrame],
        palm: Square,
        crop: Crop | None = None,
    ) -> None:
        """`taken` ends with the first lit frame, in which `palm` was seen and `crop` was cut."""
        self.crop = crop
        self.frames, self._coming = list(taken), coming
        self.places = [palm] * len(taken)  # of the palm, in each frame
        self.likeness = 1.0  # of the two successive frames that are least alike

    @property
    def first_lit(self) -> Grey:
        """The frame in which the palm was seen. The photographs show the hand in the same place."""
        return self.frames[FIRST_LIT].pixels

    @property
    def steady(self) -> bool:
        """Whether every frame so far shows the same skin. Ask once the photographs are taken."""
        return self.likeness >= LEAST_LIKENESS

    def photographs(self) -> Iterator[Grey]:
        """Yield one photograph as soon as two opposite frames have come, and one of all four."""
        for indices in self._exposures():
            yield _subdued(self._photograph(indices, WHOLE_FRAME), self.places[FIRST_LIT])

    def crops(self) -> Iterator[Crop]:
        """Yield only those photographs' crops, cut where `crop` was, which is far quicker."""
        assert self.crop
        around, wide = self.places[FIRST_LIT], SIZE + 2 * SURROUND
        reach = np.abs(self.crop.corners - (around.x, around.y)).max() * wide / SIZE
        rows, columns = region = replace(around, side=2 * reach + 8).region(self.first_lit.shape)
        to_region = chain(of_corners(self.crop.corners), window(wide, wide / SIZE))
        to_region[:, 2] -= columns.start, rows.start
        for indices in self._exposures():
            cut = view(self._photograph(indices, region), to_region, wide, cv2.BORDER_REPLICATE)
            pixels = cut[SURROUND:-SURROUND, SURROUND:-SURROUND].copy()
            yield replace(self.crop, pixels=pixels, surround=cut)

    def finish(self) -> None:
        """Take all the frames, and make no photograph."""
        list(self._exposures())

    def light(self, index: int, region: Region = WHOLE_FRAME) -> Floats:
        """One frame in amounts of light, shifted so that the palm keeps its place."""
        here, there = self.places[index], self.places[FIRST_LIT]
        pixels = self.frames[index].pixels
        return to_light(_shifted(pixels, there.x - here.x, there.y - here.y)[region])

    def _exposures(self) -> Iterator[Sequence[int]]:
        """Wait for the frames of each photograph in turn, and yield their indices."""
        self._take_next()
        self._place_references()
        self._take_next()
        yield range(0, len(self.frames), 2)
        self._take_next()
        yield range(len(self.frames))

    def _take_next(self) -> None:
        last, frame = self.frames[-1], next(self._coming)
        if frame.pixels.shape != last.pixels.shape:  # only a simulated camera does this
            frame, self.likeness = LitFrame(last.pixels, frame.time, frame.lit), 0
        frames_apart = round((frame.time - last.time) / (self.frames[1].time - self.frames[0].time))
        found = Skin(last.pixels, self.places[-1]).find(frame.pixels, REACH + frames_apart)
        self.frames.append(frame)
        self.places.append(found.square)
        self.likeness = min(self.likeness, found.likeness)

    def _place_references(self) -> None:
        """In a dark room they show too little to go by, so the hand's speed says where to look."""
        first, second = self.frames[FIRST_LIT : FIRST_LIT + 2]
        start, then = self.places[FIRST_LIT : FIRST_LIT + 2]
        skin = Skin(first.pixels, start)
        for index, frame in enumerate(self.frames[:FIRST_LIT]):
            share = (frame.time - first.time) / (second.time - first.time)
            place = start.moved(share * (then.x - start.x), share * (then.y - start.y))
            if detail(frame.pixels, place) > FAINTEST_DETAIL:
                found = skin.find(frame.pixels, REACH, place)
                place, self.likeness = found.square, min(self.likeness, found.likeness)
            self.places[index] = place

    def _photograph(self, indices: Sequence[int], region: Region) -> Grey:
        """Each unlit frame stands for the room's light in the two lit frames of its parity."""
        lit = [index for index in indices if index >= FIRST_LIT]
        total = self.light(lit[0], region)
        for index in lit[1:]:
            total += self.light(index, region)
        for index in indices[: -len(lit)]:
            cv2.scaleAdd(self.light(index, region), -2, total, total)
        total /= sum(ring_share(self.frames[index].lit) for index in lit)
        return to_grey(total)


def _subdued(photograph: Grey, palm: Square) -> Grey:
    """Flatten surroundings that are far brighter than the palm, or they would hide a dark hand."""
    level = float(photograph[palm.scaled(Skin.INNER / SAMPLES).region(photograph.shape)].mean())
    if np.mean(photograph[::16, ::16] > OUTSHINING * level) < OUTSHINING_SHARE:
        return photograph
    return np.minimum(photograph, np.uint8(BRIGHTEST_SKIN * level))


def _shifted(pixels: Grey, across: float, down: float) -> Grey:
    """Move by whole pixels, which costs little and blurs nothing."""
    x, y = round(across), round(down)
    if not (x or y):
        return pixels
    height, width = pixels.shape
    top, bottom, left, right = max(y, 0), max(-y, 0), max(x, 0), max(-x, 0)
    wider = cv2.copyMakeBorder(pixels, top, bottom, left, right, cv2.BORDER_REPLICATE)
    return np.asarray(wider[bottom : bottom + height, right : right + width], np.uint8)
