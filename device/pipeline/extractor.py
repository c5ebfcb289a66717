"""From a frame to everything that matching needs of it."""

from dataclasses import dataclass
from functools import cached_property

from device.pipeline.arrays import Floats, Grey
from device.pipeline.lines.trace import trace_lines
from device.pipeline.locate.crop import Crop, whole
from device.pipeline.locate.locator import Locator
from device.pipeline.locate.quality import inspect
from device.pipeline.retry import Reason, RetryError
from device.pipeline.shortlist.posed import Posed
from device.pipeline.shortlist.sketch import sketch
from device.pipeline.template import Template
from device.pipeline.texture.bsif import Factored
from device.pipeline.texture.code import Code, Spectrum, cells, encode, rough_code
from device.pipeline.texture.summary import summarise

SMALLEST_CROP = 32  # pixels a side


@dataclass(frozen=True, eq=False)
class Sample:
    """One image of a palm, ready to be searched for. It is large: keep its template instead."""

    crop: Crop
    code: Code
    rough: Grey
    posed: Posed
    placement: Floats
    bsif_filters: Factored

    @cached_property
    def template(self) -> Template:
        """Made on demand: a search needs the lines and textures only if some palm comes close."""
        return Template(
            sketch=sketch(self.rough),
            signs=cells(self.code.signs),
            sure=cells(self.code.sure),
            placement=self.placement,
            lines=trace_lines(self.crop),
            texture=summarise(self.crop, self.bsif_filters),
        )


@dataclass(frozen=True)
class Extractor:
    locator: Locator
    bsif_filters: Factored

    def extract(self, frame: Grey, *, cropped: bool = False) -> Sample:
        """Raises RetryError if the frame shows no usable palm."""
        return self.describe(inspect(self.crop(frame, cropped=cropped)))

    def crop(self, frame: Grey, *, cropped: bool = False, lenient: bool = False) -> Crop:
        if not cropped:
            return self.locator.locate(frame, lenient=lenient)
        if min(frame.shape) < SMALLEST_CROP:
            raise RetryError(Reason.TOO_FAR)
        return whole(frame)

    def describe(self, crop: Crop) -> Sample:
        spectrum = Spectrum(crop.filled())
        code, rough = encode(spectrum, crop.skin), rough_code(spectrum)
        posed = Posed(rough, spectrum, crop.skin)
        return Sample(crop, code, rough, posed, crop.placement(), self.bsif_filters)
