"""The small network that votes beside the forest.

A member under another light and a stranger behind a pattern overlap in every single feature. They
differ in sums of many, which a tree can follow only in coarse steps.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import onnx
from onnx.helper import make_graph, make_node, make_tensor_value_info
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from device.pipeline.arrays import Floats
from tools.training.fit import NETWORK_VOTES, examples
from tools.training.table import Table

LEAST_SCALE = 0.005  # for a feature that is mostly 0


@dataclass(frozen=True)
class Network:
    scale: Floats  # each feature's usual size for a member
    mean: Floats
    spread: Floats
    layers: MLPClassifier

    def inputs(self, features: Floats) -> Floats:
        """Large values are compressed, so that one line that was traced wrongly decides nothing."""
        return np.asarray((np.arcsinh(features / self.scale) - self.mean) / self.spread, np.float32)

    def to_graph(self) -> onnx.GraphProto:
        """From "features" to two columns, as the forest has: the votes for stranger and genuine."""
        (first, second), (first_bias, bias) = self.layers.coefs_, self.layers.intercepts_
        steps = [
            ("Div", self.scale),
            ("Asinh",),
            ("Sub", self.mean),
            ("Div", self.spread),
            ("Gemm", first, first_bias),
            ("Relu",),
            ("Gemm", second * [-1, 1], bias * [-1, 1]),
            ("Sigmoid",),
        ]
        names = ["features", *(f"network {step}" for step in range(len(steps) - 1)), NETWORK_VOTES]
        nodes, constants = [], []
        for (operation, *arrays), before, after in zip(steps, names, names[1:], strict=False):
            tensors = [
                onnx.numpy_helper.from_array(np.asarray(array, np.float32), f"{after} weights {n}")
                for n, array in enumerate(arrays)
            ]
            nodes.append(make_node(str(operation), [before, *(t.name for t in tensors)], [after]))
            constants += tensors
        output = make_tensor_value_info(NETWORK_VOTES, onnx.TensorProto.FLOAT, [None, 2])
        return make_graph(nodes, "network", [], [output], constants)


def fit_network(table: Table, seed: int = 0) -> Network:
    features, genuine, weights = examples(table)
    scale = np.median(np.abs(features[genuine]), axis=0) + np.float32(LEAST_SCALE)
    compressed = np.arcsinh(features / scale)
    layers = MLPClassifier(
        (128,), alpha=0.15, batch_size=512, learning_rate_init=0.002, max_iter=40, random_state=seed
    )
    network = Network(scale, compressed.mean(axis=0), compressed.std(axis=0) + 1e-6, layers)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it stops early
        layers.fit(network.inputs(features), genuine, (weights / weights.mean()).astype(np.float32))
    return network
