"""The pretrained networks, taken from the wheel of mediapipe 0.10.14 (Google, Apache-2.0).

They are converted from TFLite to ONNX, for grey images of any size.
"""

from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import onnx
import tflite
from onnx import TensorProto, helper, numpy_helper

# The networks learnt from colour, and grey is shown to them in the colour of skin. The detector
# leans on that: on plain grey its own answer is wrong for two hands in three among clutter.
DETECTOR_TINT = (0.8, 0.8, 0.85), (0.19, 0.0, -0.03)
LANDMARK_TINT = (1.0, 0.85, 0.75), (0.0, 0.0, 0.0)

TYPES = {tflite.TensorType.FLOAT16: np.float16, tflite.TensorType.FLOAT32: np.float32}
Tint = tuple[tuple[float, ...], tuple[float, ...]]  # from grey to each colour: gains, offsets
RELU6 = tflite.ActivationFunctionType.RELU6


def finder_trunk(wheel: Path) -> bytes:
    """The palm detector, as far as its features for large palms, and its own log-odds of one."""
    network = Converter(_read(wheel, "palm_detection/palm_detection_lite"), DETECTOR_TINT)
    layers = network.layers("PRELU", (12, 12, 256))
    opinion = network.layers("CONV_2D", (12, 12, 6))[-1]
    return network.export({"shallow": layers[3], "deep": layers[-1], "opinion": opinion})


def refiner_trunk(wheel: Path) -> bytes:
    """The landmark network without its answers: the features at each of its scales."""
    network = Converter(_read(wheel, "hand_landmark/hand_landmark_lite"), LANDMARK_TINT)
    shapes = [(56, 56, 16), (28, 28, 24), (14, 14, 48), (14, 14, 64), (7, 7, 112)]
    outputs = {f"features{shape[2]}": network.layers("ADD", shape)[-1] for shape in shapes}
    return network.export(outputs | {"summary": network.layers("MEAN", (672,))[-1]})


def labeller(wheel: Path) -> bytes:
    """The larger landmark network, whole and in colour. It does not ship."""
    network = Converter(_read(wheel, "hand_landmark/hand_landmark_full"))
    return network.export({"landmarks": network.names[network.graph.Outputs(0)]})


def _read(wheel: Path, name: str) -> bytes:
    with ZipFile(wheel) as archive:
        return archive.read(f"mediapipe/modules/{name}.tflite")


class Converter:
    """Knows the few operators that these networks use. Tensors become N × C × H × W."""

    def __init__(self, flatbuffer: bytes, tint: Tint | None = None) -> None:
        self.model = tflite.Model.GetRootAs(flatbuffer)
        self.graph = self.model.Subgraphs(0)
        self.tint = tint
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.stored: dict[int, int] = {}  # a weight, and the half-precision tensor behind it
        self.names = {self.graph.Inputs(0): self._colour()}
        self.results: list[tuple[str, str, tuple[int, ...]]] = []  # operator, name, H × W × C
        for index in range(self.graph.OperatorsLength()):
            self._convert(self.graph.Operators(index))

    def add(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def constant(self, values: np.ndarray) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values, name))
        return self.add("Cast", name, to=TensorProto.FLOAT) if values.dtype == np.float16 else name

    def layers(self, operator: str, shape: tuple[int, ...]) -> list[str]:
        """The results of an operator that have this shape in the original."""
        return [name for kind, name, size in self.results if (kind, size) == (operator, shape)]

    def export(self, outputs: dict[str, str]) -> bytes:
        """A model with only the nodes that these outputs need."""
        nodes = self.nodes + [helper.make_node("Identity", [t], [n]) for n, t in outputs.items()]
        needed, kept = set(outputs), []
        for node in reversed(nodes):
            if node.output[0] in needed:
                needed.update(node.input)
                kept.append(node)
        shape = [1, 1 if self.tint else 3, "height", "width"]
        graph = helper.make_graph(
            kept[::-1],
            "mediapipe",
            [helper.make_tensor_value_info("image", TensorProto.UINT8, shape)],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            [constant for constant in self.constants if constant.name in needed],
        )
        opset = [helper.make_opsetid("", 17)]
        return helper.make_model(graph, opset_imports=opset, ir_version=8).SerializeToString()

    def _colour(self) -> str:
        """From bytes to the red, green and blue between 0 and 1 that the networks expect."""
        gains, offsets = np.array(self.tint or ((1, 1, 1), (0, 0, 0)), np.float32)[..., None, None]
        image = self.add("Cast", "image", to=TensorProto.FLOAT)
        scaled = self.add("Mul", image, self.constant(gains / 255))
        return self.add("Add", scaled, self.constant(offsets))

    def _weights(self, index: int) -> np.ndarray:
        tensor = self.graph.Tensors(self.stored.get(index, index))
        raw = self.model.Buffers(tensor.Buffer()).DataAsNumpy()
        return raw.view(TYPES.get(tensor.Type(), np.int32)).reshape(tensor.ShapeAsNumpy())

    def _convert(self, operator: Any) -> None:
        kind = tflite.opcode2name(self.model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
        inputs, output = list(operator.InputsAsNumpy()), operator.Outputs(0)
        if kind == "DEQUANTIZE":
            self.stored[output] = inputs[0]
            return
        if kind in ("RESHAPE", "CONCATENATION", "LOGISTIC"):  # the outputs are taken before these
            return
        source = self.names[inputs[0]]
        match kind:
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                name = self._convolve(operator, inputs, depthwise=kind != "CONV_2D")
            case "PRELU":
                name = self._leak(source, self._weights(inputs[1]).astype(np.float32))
            case "ADD":
                name = self.add("Add", source, self.names[inputs[1]])
            case "MAX_POOL_2D":
                name = self.add("MaxPool", source, kernel_shape=[2, 2], strides=[2, 2])
            case "PAD":
                zeros = np.zeros(self._weights(inputs[1])[3, 1], np.float32)  # twice the channels
                name = self.add("Concat", source, self._scale(source, zeros), axis=1)
            case "RESIZE_BILINEAR":
                twice = self.constant(np.array([1, 1, 2, 2], np.float32))
                name = self.add("Resize", source, "", twice, mode="linear")
            case "MEAN":
                name = self.add("Flatten", self.add("GlobalAveragePool", source))
            case "FULLY_CONNECTED":
                weights, bias = (self.constant(self._weights(index)) for index in inputs[1:])
                name = self.add("Gemm", source, weights, bias, transB=1)
            case _:
                raise ValueError(f"cannot convert the operator {kind}")
        self.names[output] = name
        self.results.append((kind, name, tuple(self.graph.Tensors(output).ShapeAsNumpy()[1:])))

    def _scale(self, source: str, factors: np.ndarray) -> str:
        """onnxruntime makes this a convolution where it has its blocked layout, and only there."""
        return self.add("Mul", source, self.constant(factors.reshape(1, -1, 1, 1)))

    def _leak(self, source: str, slopes: np.ndarray) -> str:
        """PReLU out of simpler steps: onnxruntime's own undoes its fast layout at every layer."""
        below = self.add("Relu", self._scale(source, -np.ones_like(slopes)))
        return self.add("Add", self._scale(below, 1 - slopes), source)

    def _convolve(self, operator: Any, inputs: list[int], depthwise: bool) -> str:
        options = tflite.DepthwiseConv2DOptions() if depthwise else tflite.Conv2DOptions()
        options.Init(operator.BuiltinOptions().Bytes, operator.BuiltinOptions().Pos)
        source, stride = self.names[inputs[0]], options.StrideH()
        weights = self._weights(inputs[1]).transpose((3, 0, 1, 2) if depthwise else (0, 3, 1, 2))
        padding = max(weights.shape[2] - stride, 0)  # TFLite's "same", for even sizes
        name = self.add(
            "Conv",
            source,
            self.constant(weights),
            self.constant(self._weights(inputs[2])),
            strides=[stride] * 2,
            pads=[padding // 2] * 2 + [padding - padding // 2] * 2,
            group=len(weights) if depthwise else 1,
        )
        if options.FusedActivationFunction() == RELU6:
            limits = (self.constant(np.array(limit, np.float32)) for limit in (0, 6))
            name = self.add("Clip", name, *limits)
        return name
