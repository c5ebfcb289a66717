"""Load the shipped weights, and hand them to the pipeline."""

from functools import cache
from pathlib import Path

from device.pipeline.extractor import Extractor
from device.pipeline.locate.outline import Locator
from device.pipeline.match.model import Model

FOREST = Path(__file__).with_name("forest.onnx")


@cache
def default_model() -> Model:
    return Model.from_bytes(FOREST.read_bytes())


@cache
def load_extractor() -> Extractor:
    return Extractor(Locator())
