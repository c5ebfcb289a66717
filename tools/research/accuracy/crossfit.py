"""Models that have seen neither the probe's owner nor anyone in the gallery."""

from collections.abc import Callable
from functools import cache

from device.pipeline.match.model import Model
from tools.research.datasets import PARTS, PalmFolder
from tools.research.default_model import fit_model
from tools.training.table import Table

ModelFor = Callable[[PalmFolder, int], Model]  # for a probe's palm, and the fold that is enrolled


def unseen_people(probe: PalmFolder, enrolled_fold: int, seed: int = 0) -> Model:
    """Fitted as the default is, on the other sets and on the one part of this set left over."""
    free = (part for part in range(PARTS) if part % 2 != enrolled_fold and part != probe.part)
    return _fit(probe.dataset, next(free), seed)


def unseen_camera(probe: PalmFolder, _enrolled_fold: int) -> Model:
    """Fitted as the default is, on the other sets alone."""
    return _fit(probe.dataset, None, 0)


@cache
def _fit(dataset: str, part: int | None, seed: int) -> Model:
    table = Table.reference()
    return fit_model(table.where((table["source"] != dataset) | (table["part"] == part)), seed)
