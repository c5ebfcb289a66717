"""Loads the network that knows a palm's relief. docs/design/relief.md says how it was fitted."""

from functools import cache
from pathlib import Path

from device.capture.relief.check import ReliefCheck
from device.models.networks import OnnxNetwork

SHIPPED = Path(__file__).with_name("relief.onnx")


@cache
def load_relief_check(network: Path = SHIPPED) -> ReliefCheck:
    """`network` may name one fitted on fewer shapes, for measuring on the others."""
    return ReliefCheck(OnnxNetwork(network))
