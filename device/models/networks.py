"""Loads the locator's networks. NOTICE and docs/design/locator.md say where they came from."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from device.pipeline.arrays import Floats, Grey
from device.pipeline.locate.locator import Locator
from device.pipeline.locate.network import Network
from device.pipeline.locate.trunk import Trunk

SHIPPED = Path(__file__).parent / "locator"
SIDES = "sides.npy"


class OnnxNetwork:
    """Its inputs and outputs are those of one example."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # more threads spin between frames
        providers = ["CPUExecutionProvider"]
        self._session = onnxruntime.InferenceSession(path.read_bytes(), options, providers)
        self._names = [each.name for each in self._session.get_inputs()]

    def __call__(self, *inputs: Floats) -> list[Floats]:
        named = {name: one[None] for name, one in zip(self._names, inputs, strict=True)}
        return [output[0] for output in self._session.run(None, named)]


@cache
def load_locator(heads: Path = SHIPPED) -> Locator:
    """`heads` may name a folder of heads fitted on fewer people, for measuring on the others."""
    finder, refiner = _network("finder", heads), _network("refiner", heads, with_features=True)
    return Locator(finder, refiner, np.load(heads / SIDES))


def _network(name: str, heads: Path, *, with_features: bool = False) -> Network:
    """`with_features` adds the trunk's outputs after the head's.

    It is loaded at its first use, as a command that is given crops has no need of it.
    """

    @cache
    def parts() -> tuple[Trunk, OnnxNetwork]:
        with np.load(SHIPPED / f"{name}-trunk.npz") as arrays:
            return Trunk(**arrays), OnnxNetwork(heads / f"{name}-head.onnx")

    def run(image: Grey) -> Sequence[Floats]:
        trunk, head = parts()
        features = trunk(image)
        return head(*features) + features if with_features else head(*features)

    return run
