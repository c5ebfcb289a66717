"""Rebuilds the default model and its table of comparisons: `make models`."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from numpy.random import Generator

from device.models.load import FOREST, load_extractor
from device.pipeline.locate.crop import Crop
from device.pipeline.match.calibration import Calibration
from device.pipeline.match.model import Model
from device.pipeline.recipe import RECIPE
from device.pipeline.retry import RetryError
from tools.research.datasets import (
    COEP,
    HANDS_11K,
    PARTS,
    TONGJI,
    PalmFolder,
    list_palms,
    read_frame,
)
from tools.research.parallel import run_all
from tools.research.spoil import held_still, random_camera
from tools.training.fit import calibrated, export, fit_forest, tail_starts
from tools.training.harvest import KnownPalm, harvest
from tools.training.table import REFERENCE, Table

CAMERAS = {TONGJI: 80, COEP: 20, HANDS_11K: 20}  # imagined ones, per part
CAMERA_PALMS = 12  # per imagined camera: many cameras teach more than many palms


def _crops(palm: PalmFolder, images: Sequence[Path]) -> list[Crop]:
    crops = []
    for image in images:
        with suppress(RetryError):
            crops.append(load_extractor().crop(read_frame(image), cropped=palm.cropped))
    return crops


def harvest_part(data: Path, dataset: str, part: int) -> Table:
    folders = [folder for folder in list_palms(data, dataset) if folder.part == part]
    people = [folder.person for folder in folders]
    palms = [
        KnownPalm(people.index(f.person), _crops(f, f.enrolled), _crops(f, f.probes))
        for f in folders
    ]
    rng = np.random.default_rng([part, *dataset.encode()])
    spoilt = harvest_spoilt(palms, dataset, part, CAMERAS[dataset], rng)
    return Table.join([harvest(palms, dataset, part), spoilt])


def harvest_spoilt(
    palms: Sequence[KnownPalm], source: str, part: int, cameras: int, rng: Generator
) -> Table:
    """Comparisons through imagined cameras, in small galleries of one or two images a palm."""

    def few(crops: Sequence[Crop], count: int) -> list[Crop]:
        return [crops[index] for index in rng.permutation(len(crops))[:count]]

    tables = []
    for _ in range(cameras):
        chosen = [palms[index] for index in rng.permutation(len(palms))[:CAMERA_PALMS]]
        images = int(rng.integers(1, 3))
        small = []
        for place, palm in enumerate(chosen):
            enrolled = few(palm.enrolled, images)
            # No data set has a hand that lay still, which is the hardest to tell from a pattern.
            probes = few(palm.probes, 2) if place else [held_still(c, rng) for c in enrolled]
            small.append(KnownPalm(palm.person, enrolled, probes))
        tables.append(harvest(small, source, part, random_camera(rng)))
    return Table.join(tables)


def fit_calibration(table: Table) -> Calibration:
    """One slope from all cameras' tails, placed where the worst camera puts it.

    It is fitted to the evidence before the forest has taken any away, so it holds for any forest.
    """
    strangers = table.where(~table["genuine"] & ~table["spoilt"])
    best, starts = strangers.where(strangers["rank"] == 0), tail_starts(table)
    excess = np.concatenate(
        [best.evidence[best["source"] == source] - start for source, (start, _) in starts.items()]
    )
    decade = float(excess[excess > 0].mean() * np.log(10))
    origin = max(start - score * decade for start, score in starts.values())
    usual = float(np.quantile(strangers.evidence[strangers["rank"] > 0], 0.99))
    return Calibration(origin, decade, usual)


def fit_model(table: Table, seed: int = 0) -> Model:
    return calibrated(export(fit_forest(table, seed)), fit_calibration(table))


def main(data: Path) -> None:
    jobs = [partial(harvest_part, data, *job) for job in product(CAMERAS, range(PARTS))]
    table = Table.join(run_all(jobs, "Comparing palms"))
    model = fit_model(table)
    np.savez_compressed(REFERENCE, recipe=RECIPE, rows=table.rows)
    FOREST.write_bytes(model.to_bytes())
    print(f"Fitted {FOREST.name} to {len(table):,} comparisons: {model.calibration}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
