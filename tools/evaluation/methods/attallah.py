"""Attallah, Chahir and Serir: BSIF and the spiral of moments, classified by an ELM."""

import numpy as np

from device.models.bsif import load_bsif_filters
from device.pipeline.arrays import Floats
from device.pipeline.locate.crop import Crop
from device.pipeline.texture.bsif import bit_balance, bsif_codes, bsif_histogram
from device.pipeline.texture.spiral import spiral_moments
from device.pipeline.texture.summary import BSIF_STEP
from tools.evaluation.methods.base import Answers, Method, Task, closed_set_answers
from tools.evaluation.methods.elm import Elm
from tools.evaluation.methods.views import shifted

# Regions of 8 px tell palms apart better than larger ones, once shifts of half that are tried.
REGIONS = 16
SHIFT = 2  # in codes, which are BSIF_STEP pixels apart
BATCH = 200  # probes scored at once


class Attallah(Method):
    def answer(self, task: Task) -> Answers:
        track, filters = self.feedback.track, load_bsif_filters()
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

    def _rows(self, crop: Crop, filters: Floats, views: int) -> Floats:
        spiral = spiral_moments(crop, as_published=self.settings.as_published).ravel()
        if self.settings.as_published:
            textures = [bsif_histogram(bsif_codes(crop, filters))]
        else:
            codes = shifted(bsif_codes(crop, filters, BSIF_STEP), SHIFT)[:views]
            skins = shifted(crop.skin[::BSIF_STEP, ::BSIF_STEP], SHIFT)[:views]
            textures = [bit_balance(*view, REGIONS) for view in zip(codes, skins, strict=True)]
        return np.stack([np.concatenate([texture.ravel(), spiral]) for texture in textures])
