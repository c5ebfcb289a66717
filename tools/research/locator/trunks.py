"""The pretrained networks, taken from the wheel of mediapipe 0.10.14 (Google, Apache-2.0).

They are converted from TFLite to our own layers, for grey images of any size.
"""

from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import tflite

from device.pipeline.arrays import Floats
from device.pipeline.locate.trunk import FIRST_WEIGHT, SLOPE, Kind, Layer, Trunk, assemble

# The networks learnt from colour, and grey is shown to them in the colour of skin. The detector
# leans on that: on plain grey its own answer is wrong for two hands in three among clutter.
# Red, green and blue lie between 0 and 1, and each has a gain and an offset.
DETECTOR_TINT = np.array([(0.8, 0.19), (0.8, 0), (0.85, -0.03)]) / (255, 1)
LANDMARK_TINT = np.array([(1, 0), (0.85, 0), (0.75, 0)]) / (255, 1)

TYPES = {tflite.TensorType.FLOAT16: np.float16, tflite.TensorType.FLOAT32: np.float32}
RELU6 = tflite.ActivationFunctionType.RELU6
BILINEAR = np.array([9, 3, 3, 1], np.float32) / 16


def finder_trunk(wheel: Path) -> Trunk:
    """The palm detector, as far as its features for large palms, and its own log-odds of one."""
    network = Converter(_read(wheel, "palm_detection/palm_detection_lite"))
    layers = network.results("PRELU", (12, 12, 256))
    opinion = network.results("CONV_2D", (12, 12, 6))[-1]
    return network.export(DETECTOR_TINT, [layers[3], layers[-1], opinion])


def refiner_trunk(wheel: Path) -> Trunk:
    """The landmark network without its answers: the features at each of its scales."""
    network = Converter(_read(wheel, "hand_landmark/hand_landmark_lite"))
    shapes = [(56, 56, 16), (28, 28, 24), (14, 14, 48), (14, 14, 64), (7, 7, 112)]
    outputs = [network.results("ADD", shape)[-1] for shape in shapes]
    return network.export(LANDMARK_TINT, outputs + network.results("MEAN", (672,)))


def labeller(wheel: Path) -> Trunk:
    """The larger landmark network, whole and in colour. It does not ship."""
    network = Converter(_read(wheel, "hand_landmark/hand_landmark_full"))
    return network.export(np.eye(3, 4) / 255, [network.made[network.graph.Outputs(0)]])


def _read(wheel: Path, name: str) -> bytes:
    with ZipFile(wheel) as archive:
        return archive.read(f"mediapipe/modules/{name}.tflite")


def _tinted(rows: Floats, colours: np.ndarray) -> Floats:
    """The first layer's weights, for the image's own channels and one of ones."""
    weights = colours.T @ rows[FIRST_WEIGHT:].reshape(-1, len(colours), rows.shape[1])
    return np.vstack([rows[:FIRST_WEIGHT], *weights])


class Converter:
    """Knows the few operators that these networks use, in the orders that they use them."""

    def __init__(self, flatbuffer: bytes) -> None:
        self.model = tflite.Model.GetRootAs(flatbuffer)
        self.graph = self.model.Subgraphs(0)
        self.layers: dict[int, Layer] = {}  # numbered from 1
        self.rows: dict[int, Floats] = {}  # of each layer's weights, not yet in blocks
        self.made = {self.graph.Inputs(0): 0}  # for each of TFLite's tensors, our layer
        self._stored: dict[int, int] = {}  # a weight, and the half-precision tensor behind it
        self._results: list[tuple[str, tuple[int, ...], int]] = []  # operator, H × W × C, layer
        for index in range(self.graph.OperatorsLength()):
            self._convert(self.graph.Operators(index))

    def results(self, operator: str, shape: tuple[int, ...]) -> list[int]:
        """The layers that end with an operator whose result has this shape in the original."""
        return [layer for *what, layer in self._results if what == [operator, shape]]

    def export(self, colours: np.ndarray, outputs: list[int]) -> Trunk:
        """With only the layers that these outputs need. `colours` go into the first's weights."""
        needed = {0, *outputs}
        for number, layer in reversed(self.layers.items()):
            if number in needed:
                needed |= {layer.source, layer.skip}
        new = {old: number for number, old in enumerate(sorted(needed))}
        kept = [(self.layers[old], self.rows[old]) for old in new if old]
        return assemble(
            [
                (
                    layer._replace(source=new[layer.source], skip=new[layer.skip]),
                    rows if layer.source else _tinted(rows, colours),
                )
                for layer, rows in kept
            ],
            [new[one] for one in outputs],
        )

    def _weights(self, index: int) -> np.ndarray:
        tensor = self.graph.Tensors(self._stored.get(index, index))
        raw = self.model.Buffers(tensor.Buffer()).DataAsNumpy()
        return raw.view(TYPES[tensor.Type()]).reshape(tensor.ShapeAsNumpy())

    def _convert(self, operator: Any) -> None:
        kind = tflite.opcode2name(self.model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
        inputs, output = list(operator.InputsAsNumpy()), operator.Outputs(0)
        if kind == "DEQUANTIZE":
            self._stored[output] = inputs[0]
            return
        if kind in ("RESHAPE", "CONCATENATION", "LOGISTIC"):  # the outputs are taken before these
            return
        source, shape = self.made[inputs[0]], tuple(self.graph.Tensors(output).ShapeAsNumpy()[1:])
        match kind:
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                layer = self._convolve(operator, source, inputs, depthwise=kind != "CONV_2D")
            case "FULLY_CONNECTED":
                weights, bias = map(self._weights, inputs[1:])
                layer = self._add(Kind.FULL, source, weights.T[None], bias)
            case "PRELU":
                layer, self.rows[source][SLOPE] = source, self._weights(inputs[1]).ravel()
            case "ADD":
                layer = self._sum(source, self.made[inputs[1]])
            case "PAD":  # of a skip, with channels of zeros
                layer = source
            case "MAX_POOL_2D":
                layer = self._add(Kind.POOLING, source, np.zeros((4, 1, shape[-1])), stride=2)
            case "RESIZE_BILINEAR":
                layer = self._add(Kind.DOUBLING, source, np.outer(BILINEAR, np.ones(shape[-1])))
            case "MEAN":
                layer = self._add(Kind.MEAN, source, np.zeros((1, shape[-1])))
            case _:
                raise ValueError(f"cannot convert the operator {kind}")
        self.made[output] = layer
        self._results.append((kind, shape, layer))

    def _convolve(self, operator: Any, source: int, inputs: list[int], depthwise: bool) -> int:
        options = tflite.DepthwiseConv2DOptions() if depthwise else tflite.Conv2DOptions()
        options.Init(operator.BuiltinOptions().Bytes, operator.BuiltinOptions().Pos)
        weights, bias = map(self._weights, inputs[1:])
        weights = weights.transpose((1, 2, 0, 3) if depthwise else (1, 2, 3, 0))
        return self._add(
            Kind.DEPTHWISE if depthwise else Kind.FULL,
            source,
            weights.reshape(-1, *weights.shape[2:]),
            bias,
            stride=options.StrideH(),
            relu6=options.FusedActivationFunction() == RELU6,
        )

    def _sum(self, one: int, other: int) -> int:
        """A convolution that has no activation yet takes the other as its skip."""
        skip, number = sorted([one, other])
        if not self._takes_a_skip(number):
            skip, number = number, skip
        if not self._takes_a_skip(number):
            number = self._add(Kind.DEPTHWISE, number, np.ones((1, self.layers[number].channels)))
        return self._append(self.layers[number]._replace(skip=skip), self.rows[number].copy())

    def _takes_a_skip(self, number: int) -> bool:
        layer, slopes = self.layers[number], self.rows[number][SLOPE]
        return layer.kind is Kind.FULL and not layer.skip and bool((slopes == 1).all())

    def _add(
        self,
        kind: Kind,
        source: int,
        weights: np.ndarray,
        bias: np.ndarray | None = None,
        *,
        stride: int = 1,
        relu6: bool = False,
    ) -> int:
        """The weights are taps × inputs × channels."""
        size, channels = round(len(weights) ** 0.5), weights.shape[-1]
        bias = np.zeros(channels) if bias is None else bias
        rows = np.vstack([bias, np.full(channels, not relu6), weights.reshape(-1, channels)])
        return self._append(Layer(kind, source, 0, size, stride, channels, 6 * relu6), rows)

    def _append(self, layer: Layer, rows: Floats) -> int:
        number = len(self.layers) + 1
        self.layers[number], self.rows[number] = layer, rows
        return number
