"""Attallah's classifier: min–max scaling, PCA, and an extreme learning machine."""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.preprocessing import MinMaxScaler, normalize
from sklearn.utils.extmath import randomized_svd

from device.pipeline.arrays import Floats
from tools.evaluation.metrics import Indices

# The paper gives none of these. Half the components, or ten times the ridge, moves rank-1 by
# under half a point.
COMPONENTS = 400
HIDDEN_NODES = 4000
RIDGE = 0.1  # per training row


class Elm:
    """One random hidden layer, and output weights by ridge regression on one-hot labels."""

    def __init__(self, rows: Floats, labels: Indices, seed: int) -> None:
        self.scaler = MinMaxScaler(clip=True).fit(rows)
        scaled = self.scaler.transform(rows)
        self.centre = scaled.mean(axis=0)
        components = min(COMPONENTS, *rows.shape)
        self.axes = randomized_svd(scaled - self.centre, components, random_state=seed)[2].T
        random = np.random.default_rng(seed)
        self.weights = random.standard_normal((components, HIDDEN_NODES), np.float32)
        self.biases = random.standard_normal(HIDDEN_NODES, np.float32)
        one_hot = (labels[:, None] == np.unique(labels)).astype(np.float32)
        ridge = Ridge(RIDGE * len(rows), fit_intercept=False).fit(self._hidden(rows), one_hot)
        self.outputs = ridge.coef_.reshape(-1, HIDDEN_NODES).T

    def scores(self, rows: Floats) -> Floats:
        """Rows × labels."""
        return self._hidden(rows) @ self.outputs

    def _hidden(self, rows: Floats) -> Floats:
        projected = normalize((self.scaler.transform(rows) - self.centre) @ self.axes)
        return np.maximum(projected @ self.weights + self.biases, 0)
