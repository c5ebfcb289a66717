"""Attallah, Chahir and Serir: BSIF and the spiral of moments, classified by an ELM."""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.preprocessing import MinMaxScaler, normalize
from sklearn.utils.extmath import randomized_svd

from device.models.bsif import load_bsif_filters
from device.pipeline.arrays import Floats
from device.pipeline.locate.crop import Crop
from device.pipeline.texture.bsif import Factored, bit_balance, bsif_codes, bsif_histogram, factored
from device.pipeline.texture.spiral import spiral_moments
from device.pipeline.texture.summary import BSIF_STEP
from tools.evaluation.methods.base import Answers, Method, Task, closed_set_answers, shifted
from tools.evaluation.metrics import Indices

# Regions of 8 px tell palms apart better than larger ones, once shifts of half that are tried.
REGIONS = 16
SHIFT = 2  # in codes, which are BSIF_STEP pixels apart
BATCH = 200  # probes scored at once

# The paper gives none of these. Half the components, or ten times the ridge, moves rank-1 by
# under half a point.
COMPONENTS = 400
HIDDEN_NODES = 4000
RIDGE = 0.1  # per training row


class Attallah(Method):
    def answer(self, task: Task) -> Answers:
        track, filters = self.feedback.track, factored(load_bsif_filters())
        enrolled = [
            np.concatenate([self._rows(crop, filters, views=1) for crop in crops])
            for crops in track(task.enrolled, "Enrolling")
        ]
        machines = []
        for palms in track(task.galleries, "Training"):
            rows = [enrolled[palm] for palm in palms]
            labels = np.repeat(np.arange(len(palms)), [len(own) for own in rows])
            machines.append(Elm(np.concatenate(rows), labels, self.settings.seed))
        searches = [np.empty((len(task.probes), len(palms))) for palms in task.galleries]
        for start in track(range(0, len(task.probes), BATCH), "Searching"):
            views = np.stack([self._rows(c, filters, views=9) for c in task.probes[start:][:BATCH]])
            for machine, scores in zip(machines, searches, strict=True):
                outputs = machine.scores(np.concatenate(list(views)))
                scores[start:][:BATCH] = outputs.reshape(*views.shape[:2], -1).max(axis=1)
        return closed_set_answers(task, searches)

    def _rows(self, crop: Crop, filters: Factored, views: int) -> Floats:
        spiral = spiral_moments(crop, as_published=self.settings.as_published).ravel()
        if self.settings.as_published:
            textures = [bsif_histogram(bsif_codes(crop, filters))]
        else:
            codes = shifted(bsif_codes(crop, filters, BSIF_STEP), SHIFT)[:views]
            skins = shifted(crop.skin[::BSIF_STEP, ::BSIF_STEP], SHIFT)[:views]
            textures = [bit_balance(*view, REGIONS) for view in zip(codes, skins, strict=True)]
        return np.stack([np.concatenate([texture.ravel(), spiral]) for texture in textures])


class Elm:
    """An extreme learning machine, after min–max scaling and PCA.

    It has one random hidden layer, and output weights from ridge regression on one-hot labels.
    """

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
