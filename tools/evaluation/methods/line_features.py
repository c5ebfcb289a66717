"""Mokni's shape features: the distances from an image's three lines to every palm's three means."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from device.pipeline.arrays import Floats
from device.pipeline.lines.compare import line_distances
from device.pipeline.lines.curve import LINES_SHAPE
from device.pipeline.lines.mean import mean_lines
from device.pipeline.lines.trace import trace_lines
from device.pipeline.locate.crop import Crop


def line_matrices(
    enrolled: Sequence[Crop], palms: ArrayLike, probes: Sequence[Crop], as_published: bool = False
) -> tuple[Floats, Floats]:
    """The identity forest's training rows and probe rows. `palms` labels the enrolled crops."""
    ours, theirs = (
        np.array([trace_lines(crop, as_published) for crop in crops]).reshape(-1, *LINES_SHAPE)
        for crops in (enrolled, probes)
    )
    return distance_rows(ours, palms, theirs, as_published)


def distance_rows(
    enrolled: Floats, palms: ArrayLike, probes: Floats, as_published: bool = False
) -> tuple[Floats, Floats]:
    """The same from stacks of traced lines. Columns go by line, and then by sorted label.

    An image lies closer to a mean that it is part of than any probe will. So, except as published,
    a training row is measured against the mean of its palm's other images.
    """
    labels = np.asarray(palms)
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    means = np.array([mean_lines(list(enrolled[rows]), as_published) for rows in members])
    training = line_distances(enrolled, means, as_published)
    for palm, rows in enumerate(members):
        for row in rows if len(rows) > 1 and not as_published else ():
            others = mean_lines(list(enrolled[rows[rows != row]]))
            training[row, :, palm] = line_distances(enrolled[[row]], others[None]).ravel()
    columns = training[0].size
    probing = line_distances(probes, means, as_published)
    return training.reshape(-1, columns), probing.reshape(-1, columns)
