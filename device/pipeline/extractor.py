"""From a frame to everything that matching needs of it."""

from dataclasses import dataclass

from device.pipeline.arrays import Floats, Grey, Words
from device.pipeline.lines.trace import trace_lines
from device.pipeline.locate.crop import Crop, whole
from device.pipeline.locate.locator import Locator
from device.pipeline.locate.quality import inspect
from device.pipeline.retry import Reason, RetryError
from device.pipeline.shortlist import posed_sketches, sketch
from device.pipeline.template import Template
from device.pipeline.texture.code import Code, cells, encode
from device.pipeline.texture.summary import summarise

SMALLEST_CROP = 32  # pixels a side


@dataclass(frozen=True, eq=False)
class Sample:
    """One image of a palm, ready to be searched for. It is large: keep its template instead."""

    crop: Crop
    code: Code
    posed: Words
    template: Template


@dataclass(frozen=True)
class Extractor:
    locator: Locator
    bsif_filters: Floats

    def extract(self, frame: Grey, *, cropped: bool = False) -> Sample:
        """Raises RetryError if the frame shows no usable palm."""
        return self.describe(inspect(self.crop(frame, cropped=cropped)))

    def crop(self, frame: Grey, *, cropped: bool = False) -> Crop:
        if not cropped:
            return self.locator.locate(frame)
        if min(frame.shape) < SMALLEST_CROP:
            raise RetryError(Reason.TOO_FAR)
        return whole(frame)

    def describe(self, crop: Crop) -> Sample:
        code = encode(crop)
        template = Template(
            sketch=sketch(code.rough),
            signs=cells(code.signs),
            sure=cells(code.sure),
            placement=crop.placement(),
            lines=trace_lines(crop),
            texture=summarise(crop, self.bsif_filters),
        )
        return Sample(crop, code, posed_sketches(code.rough), template)
