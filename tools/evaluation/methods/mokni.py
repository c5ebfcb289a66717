"""Mokni, Drira and Kherallah: line shapes, the fractal grid or both, classified by a forest."""

import numpy as np

from device.pipeline.arrays import Floats
from device.pipeline.locate.crop import Crop
from device.pipeline.texture.fractal import CELL, binarise, box_dimensions
from tools.evaluation.methods.base import Answers, Method, Task, closed_set_answers
from tools.evaluation.methods.forest import TREES, votes
from tools.evaluation.methods.line_features import line_matrices
from tools.evaluation.methods.views import shifted
from tools.evaluation.metrics import Scores
from tools.evaluation.settings import MethodName

SHIFT = CELL // 3  # so that three views cover every placing of a cell
ENROLLED_VIEWS = 5  # the diagonal ones would double the forest's time for under a point
# What a palm with no vote counts as, in even shares, so that neither half of a forest has a veto.
NO_VOTE = 0.1

# Enrolled images and probes, each as images × views × features.
Features = tuple[Floats, Floats]


class Mokni(Method):
    def answer(self, task: Task) -> Answers:
        return closed_set_answers(task, [self._search(task, palms) for palms in task.galleries])

    def _search(self, task: Task, palms: list[int]) -> Scores:
        method, as_published = self.settings.method, self.settings.as_published
        enrolled = [crop for palm in palms for crop in task.enrolled[palm]]
        labels = np.repeat(np.arange(len(palms)), [len(task.enrolled[palm]) for palm in palms])
        kinds: list[Features] = []
        if method != MethodName.MOKNI_LINES:
            kinds.append((self._grids(enrolled)[:, :ENROLLED_VIEWS], self._grids(task.probes)))
        if method != MethodName.MOKNI_FRACTAL:
            with self.feedback.progress("Comparing lines"):
                rows, probes = line_matrices(enrolled, labels, task.probes, as_published)
            kinds.append((rows[:, None], probes[:, None]))
        if as_published:
            rows, probes = (np.concatenate(parts, axis=2) for parts in zip(*kinds, strict=True))
            kinds = [(rows, probes)]
        # In one long vector the lines' thousand columns drown the grid's hundred, so each kind of
        # feature gets its own share of the trees.
        shares = [
            votes(
                rows.reshape(-1, rows.shape[2]),
                np.repeat(labels, rows.shape[1]),
                probes,
                trees=TREES // len(kinds),
                settings=self.settings,
                feedback=self.feedback,
            )
            for rows, probes in kinds
        ]
        if len(shares) == 1:
            return shares[0]
        return np.sqrt(np.prod(np.array(shares) + NO_VOTE / len(palms), axis=0))

    def _grids(self, crops: list[Crop]) -> Floats:
        as_published = self.settings.as_published
        grids = []
        for crop in self.feedback.track(crops, "Counting boxes"):
            marks = binarise(crop, as_published=as_published)
            views = [marks] if as_published else shifted(marks, SHIFT)
            grids.append([box_dimensions(view).ravel() for view in views])
        return np.array(grids)
