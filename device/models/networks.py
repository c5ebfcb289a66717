"""Loads the locator's networks. NOTICE and docs/design/locator.md say where they came from."""

from functools import cache
from pathlib import Path

import onnxruntime

from device.pipeline.arrays import Floats, Grey
from device.pipeline.locate.locator import Locator

SHIPPED = Path(__file__).parent / "locator"


class Stack:
    """ONNX models in a row: the outputs of each are the inputs of the next."""

    def __init__(self, *models: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # more threads spin between frames
        self._sessions = [
            onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
            for model in models
        ]
        self._names = [[each.name for each in session.get_inputs()] for session in self._sessions]

    def __call__(self, image: Grey | Floats) -> list[Floats]:
        values = [image[None]]
        for session, names in zip(self._sessions, self._names, strict=True):
            values = session.run(None, dict(zip(names, values, strict=True)))
        return [value[0] for value in values]


@cache
def load_locator(heads: Path = SHIPPED) -> Locator:
    """`heads` may name a folder of heads fitted on fewer people, for measuring on the others."""
    finder, refiner = (
        Stack(
            (SHIPPED / f"{name}-trunk.onnx").read_bytes(),
            (heads / f"{name}-head.onnx").read_bytes(),
        )
        for name in ("finder", "refiner")
    )
    return Locator(finder, refiner)
