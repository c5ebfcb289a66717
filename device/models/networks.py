"""Loads the locator's networks. NOTICE and docs/design/locator.md say where they came from."""

from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from device.pipeline.arrays import Floats, Grey
from device.pipeline.locate.locator import Locator

SHIPPED = Path(__file__).parent / "locator"
SIDES = "sides.npy"


class Stack:
    """ONNX models in a row: the outputs of each are the inputs of the next."""

    def __init__(self, *models: bytes, with_features: bool = False) -> None:
        """`with_features` returns the last model's inputs too, after its outputs."""
        self._with_features = with_features
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # more threads spin between frames
        self._sessions = [
            onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
            for model in models
        ]
        self._names = [[each.name for each in session.get_inputs()] for session in self._sessions]

    def __call__(self, image: Grey | Floats) -> list[Floats]:
        values = inputs = [image[None]]
        for session, names in zip(self._sessions, self._names, strict=True):
            inputs, values = values, session.run(None, dict(zip(names, values, strict=True)))
        return [value[0] for value in (values + inputs if self._with_features else values)]


@cache
def load_locator(heads: Path = SHIPPED) -> Locator:
    """`heads` may name a folder of heads fitted on fewer people, for measuring on the others."""
    finder, refiner = (
        Stack(
            (SHIPPED / f"{name}-trunk.onnx").read_bytes(),
            (heads / f"{name}-head.onnx").read_bytes(),
            with_features=name == "refiner",
        )
        for name in ("finder", "refiner")
    )
    return Locator(finder, refiner, np.load(heads / SIDES))
