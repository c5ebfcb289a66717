"""Load the shipped weights, and hand them to the pipeline."""

from functools import cache
from pathlib import Path

from device.models.bsif import load_bsif_filters
from device.models.networks import load_locator
from device.pipeline.extractor import Extractor
from device.pipeline.match.model import Model
from device.pipeline.texture.bsif import factored
from device.pipeline.texture.summary import BSIF_RANK

FOREST = Path(__file__).with_name("forest.onnx")


@cache
def default_model() -> Model:
    return Model(FOREST.read_bytes())


@cache
def load_extractor() -> Extractor:
    return Extractor(load_locator(), factored(load_bsif_filters(), BSIF_RANK))
