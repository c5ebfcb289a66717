"""A probe, laid out for comparing with sketches. Each layout is made when it is first needed."""

from functools import cached_property

from device.pipeline.arrays import Grey, Mask
from device.pipeline.shortlist.parts import shifted_sketches
from device.pipeline.shortlist.tables import tables_of
from device.pipeline.texture.code import Spectrum


class Posed:
    def __init__(self, rough: Grey, spectrum: Spectrum, skin: Mask) -> None:
        self._rough, self._spectrum, self._skin = rough, spectrum, skin

    @cached_property
    def tables(self) -> Grey:
        return tables_of(self._spectrum, self._skin)

    @cached_property
    def shifted(self) -> Grey:
        return shifted_sketches(self._rough)
