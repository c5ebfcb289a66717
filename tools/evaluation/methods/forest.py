"""Mokni's classifier: a forest with one class for each enrolled palm."""

import warnings

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from device.pipeline.arrays import Floats
from tools.common.progress import Feedback
from tools.evaluation.metrics import Indices, Scores
from tools.evaluation.settings import Settings

TREES = 250
# Every node holds a count for every class, so 250 trees over 400 palms would fill over 10 GB.
# They are grown a few at a time, vote, and are dropped.
GROVE = 5


def identity_forest(
    features: int, *, as_published: bool, trees: int = TREES, seed: int = 0
) -> RandomForestClassifier | ExtraTreesClassifier:
    """Weka's random forest, which the paper used, or extremely randomised trees.

    With a few images in each of hundreds of classes, the best cut of a feature is mostly chance.
    Random cuts generalise better, and are several times quicker.
    """
    if not as_published:
        return ExtraTreesClassifier(trees, min_samples_leaf=5, random_state=seed)
    tried = int(np.log2(features)) + 1
    return RandomForestClassifier(trees, criterion="entropy", max_features=tried, random_state=seed)


def votes(
    rows: Floats,
    labels: Indices,
    probes: Floats,
    *,
    trees: int,
    settings: Settings,
    feedback: Feedback,
) -> Scores:
    """Each probe's share of the votes for each label, averaged over its views.

    `probes` is probes × views × features.
    """
    views, features = probes.shape[1:]
    total = np.zeros((len(probes), labels.max() + 1))
    seeds = np.random.default_rng(settings.seed).integers(2**32, size=trees // GROVE).tolist()
    for seed in feedback.track(seeds, "Growing a forest"):
        grove = identity_forest(
            features, as_published=settings.as_published, trees=GROVE, seed=seed
        )
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of small classes
            grove.fit(rows, labels)
        for view in range(views):
            total += grove.predict_proba(probes[:, view])
    return total / (len(seeds) * views)
