"""Mokni, Drira and Kherallah: line shapes, the fractal grid or both, classified by a forest."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from device.pipeline.arrays import Floats
from device.pipeline.lines.compare import line_distances
from device.pipeline.lines.curve import LINES_SHAPE
from device.pipeline.lines.mean import mean_lines
from device.pipeline.lines.trace import trace_lines
from device.pipeline.locate.crop import Crop
from device.pipeline.texture.fractal import CELL, binarise, box_dimensions
from tools.evaluation.methods.base import Answers, Method, Task, closed_set_answers, shifted
from tools.evaluation.metrics import Indices, Scores
from tools.evaluation.settings import MethodName

SHIFT = CELL // 3  # so that three views cover every placing of a cell
ENROLLED_VIEWS = 5  # the diagonal ones would double the forest's time for under a point
# What a palm with no vote counts as, in even shares, so that neither half of a forest has a veto.
NO_VOTE = 0.1

# Enrolled images and probes, each as images × views × features.
Features = tuple[Floats, Floats]

TREES = 250
# Every node holds a count for every class, so 250 trees over 400 palms would fill over 10 GB.
# They are grown a few at a time, vote, and are dropped.
GROVE = 5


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
        shares = [self._votes(rows, labels, probes, TREES // len(kinds)) for rows, probes in kinds]
        if len(shares) == 1:
            return shares[0]
        return np.sqrt(np.prod(np.array(shares) + NO_VOTE / len(palms), axis=0))

    def _votes(self, enrolled: Floats, labels: Indices, probes: Floats, trees: int) -> Scores:
        """Each probe's share of the votes for each label, averaged over its views."""
        as_published, (views, features) = self.settings.as_published, probes.shape[1:]
        rows, classes = enrolled.reshape(-1, features), np.repeat(labels, enrolled.shape[1])
        total = np.zeros((len(probes), labels.max() + 1))
        seeds = np.random.default_rng(self.settings.seed).integers(2**32, size=trees // GROVE)
        for seed in self.feedback.track(seeds.tolist(), "Growing a forest"):
            grove = identity_forest(features, as_published=as_published, trees=GROVE, seed=seed)
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of small classes
                grove.fit(rows, classes)
            for view in range(views):
                total += grove.predict_proba(probes[:, view])
        return total / (len(seeds) * views)

    def _grids(self, crops: list[Crop]) -> Floats:
        as_published = self.settings.as_published
        grids = []
        for crop in self.feedback.track(crops, "Counting boxes"):
            marks = binarise(crop, as_published=as_published)
            views = [marks] if as_published else shifted(marks, SHIFT)
            grids.append([box_dimensions(view).ravel() for view in views])
        return np.array(grids)


def identity_forest(
    features: int, *, as_published: bool, trees: int = TREES, seed: int = 0
) -> RandomForestClassifier | ExtraTreesClassifier:
    """A forest with one class a palm: Weka's, which the paper used, or extremely randomised trees.

    With a few images in each of hundreds of classes, the best cut of a feature is mostly chance.
    Random cuts generalise better, and are several times quicker.
    """
    if not as_published:
        return ExtraTreesClassifier(trees, min_samples_leaf=5, random_state=seed)
    tried = int(np.log2(features)) + 1
    return RandomForestClassifier(trees, criterion="entropy", max_features=tried, random_state=seed)


def line_matrices(
    enrolled: Sequence[Crop], palms: ArrayLike, probes: Sequence[Crop], as_published: bool = False
) -> tuple[Floats, Floats]:
    """Training rows and probe rows: the distances from each image's lines to every palm's means.

    `palms` labels the enrolled crops. Columns go by line, and then by sorted label.

    An image lies closer to a mean that it is part of than any probe will. So, except as published,
    a training row is measured against the mean of its palm's other images.
    """
    ours, theirs = (
        np.array([trace_lines(crop, as_published) for crop in crops]).reshape(-1, *LINES_SHAPE)
        for crops in (enrolled, probes)
    )
    labels = np.asarray(palms)
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    means = np.array([mean_lines(list(ours[rows]), as_published) for rows in members])
    training = line_distances(ours, means, as_published)
    for palm, rows in enumerate(members):
        for row in rows if len(rows) > 1 and not as_published else ():
            others = mean_lines(list(ours[rows[rows != row]]))
            training[row, :, palm] = line_distances(ours[[row]], others[None]).ravel()
    columns = training[0].size
    probing = line_distances(theirs, means, as_published)
    return training.reshape(-1, columns), probing.reshape(-1, columns)
