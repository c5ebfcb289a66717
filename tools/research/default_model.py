"""Rebuilds the default model and its table of comparisons: `make models`."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from device.models.load import FOREST, load_extractor
from device.pipeline.locate.crop import Crop
from device.pipeline.match.calibration import Calibration
from device.pipeline.match.decision import RUNNER_UP
from device.pipeline.match.model import Model
from device.pipeline.recipe import RECIPE
from device.pipeline.retry import RetryError
from tools.research.changes import on_pegs, other_camera, other_light, other_pose
from tools.research.datasets import (
    COEP,
    HANDS_11K,
    PARTS,
    TONGJI,
    PalmFolder,
    list_palms,
    read_channel,
    read_frame,
)
from tools.research.network import fit_network
from tools.research.parallel import run_all
from tools.research.spoil import drifting_pattern, held_still, random_camera
from tools.training.fit import calibrated, export, fit_forest, tail_starts
from tools.training.harvest import Camera, KnownPalm, harvest
from tools.training.table import REFERENCE, Table, View

CAMERAS = {TONGJI: 80, COEP: 20, HANDS_11K: 20}  # faulty ones, per part
CAMERA_PALMS = 12  # per imagined camera: many cameras teach more than many palms
LIGHTS = 2  # per palm, in its own poses

Item = TypeVar("Item")
Seen = tuple[list[KnownPalm], Camera]


def _crops(palm: PalmFolder, images: Sequence[Path], rng: Generator | None = None) -> list[Crop]:
    """With `rng`, each is of a random colour channel."""
    crops = []
    for image in images:
        frame = read_channel(image, int(rng.integers(3))) if rng else read_frame(image)
        with suppress(RetryError):
            crops.append(load_extractor().crop(frame, cropped=palm.cropped))
    return crops


def _known(folders: Sequence[PalmFolder], rng: Generator | None = None) -> list[KnownPalm]:
    people = [folder.person for folder in folders]
    return [
        KnownPalm(people.index(f.person), _crops(f, f.enrolled, rng), _crops(f, f.probes, rng))
        for f in folders
    ]


def harvest_part(data: Path, dataset: str, part: int) -> Table:
    folders = [folder for folder in list_palms(data, dataset) if folder.part == part]
    palms, cameras = _known(folders), CAMERAS[dataset]
    seed = [part, *dataset.encode()]
    rng, others, lights = (np.random.default_rng([*seed, *more]) for more in ([], [1], [2]))
    coloured = palms if dataset == TONGJI else _known(folders, others)
    galleries = chain(
        (_faulty_camera(palms, rng) for _ in range(cameras)),
        (_other_cameras(coloured, others) for _ in range(cameras // 3)),
        (_pegged_hands(coloured, others) for _ in range(cameras // 5)),
        (_shared_pattern(palms, others) for _ in range(cameras // 2)),
        (_other_light(palm, lights) for palm in coloured * LIGHTS),
    )
    spoilt = [harvest(small, dataset, part, camera) for small, camera in galleries]
    return Table.join([harvest(palms, dataset, part), *spoilt])


def _few(items: Sequence[Item], count: int, rng: Generator) -> list[Item]:
    return [items[index] for index in rng.permutation(len(items))[:count]]


def _small_gallery(palms: Sequence[KnownPalm], rng: Generator) -> list[KnownPalm]:
    """A few palms, with one or two images enrolled and two probes."""
    chosen, images, small = _few(palms, CAMERA_PALMS, rng), int(rng.integers(1, 3)), []
    for place, palm in enumerate(chosen):
        enrolled = _few(palm.enrolled, images, rng)
        # No data set has a hand that lay still, which is the hardest to tell from a pattern.
        probes = _few(palm.probes, 2, rng) if place else [held_still(c, rng) for c in enrolled]
        small.append(KnownPalm(palm.person, enrolled, probes))
    return small


def _faulty_camera(palms: Sequence[KnownPalm], rng: Generator) -> Seen:
    return _small_gallery(palms, rng), Camera(View.FAULTY_CAMERA, random_camera(rng))


def _other_cameras(palms: Sequence[KnownPalm], rng: Generator) -> Seen:
    def spoil(crop: Crop) -> Crop:
        if rng.random() < 0.6:
            crop = other_pose(crop, rng, rng.uniform(0.2, 1.2))
        return other_camera(crop, rng) if rng.random() < 0.7 else crop

    return _small_gallery(palms, rng), Camera(View.OTHER_CAMERAS, spoil)


def _pegged_hands(palms: Sequence[KnownPalm], rng: Generator) -> Seen:
    """Either side may be the one under the other light."""
    small = []
    for palm in _small_gallery(palms, rng):
        for first in palm.enrolled[:1]:
            sides = [[replace(first, given=True)], [on_pegs(c, first, rng) for c in palm.probes]]
            lit = int(rng.random() < 0.7)
            sides[lit] = [other_light(crop, rng) for crop in sides[lit]]
            small.append(KnownPalm(palm.person, *sides))
    return small, Camera(View.OTHER_CAMERAS, lambda crop: crop)


def _other_light(palm: KnownPalm, rng: Generator) -> Seen:
    """A palm alone, as no stranger comes near a match without a pattern."""
    enrolled, probes = _few(palm.enrolled, int(rng.integers(1, 4)), rng), _few(palm.probes, 5, rng)
    # Whole hands differ in their colour channel already, and half of them are left at that.
    probes = [other_light(c, rng) if c.given or rng.random() < 0.5 else c for c in probes]
    return [KnownPalm(palm.person, enrolled, probes)], Camera(View.OTHER_CAMERAS, lambda crop: crop)


def _shared_pattern(palms: Sequence[KnownPalm], rng: Generator) -> Seen:
    overlay, changing = drifting_pattern(rng), rng.uniform(-0.5, 0.7)

    def spoil(crop: Crop) -> Crop:
        return overlay(other_camera(crop, rng) if rng.random() < changing else crop)

    return _small_gallery(palms, rng), Camera(View.SHARED_PATTERN, spoil)


def fit_calibration(table: Table) -> Calibration:
    """One slope from all cameras' tails, placed where the worst camera puts it.

    It is fitted to the evidence before the forest has taken any away, so it holds for any forest.
    """
    strangers = table.captured_strangers
    best, starts = strangers.where(strangers["rank"] == 0), tail_starts(table)
    excess = np.concatenate(
        [best.evidence[best["source"] == source] - start for source, (start, _) in starts.items()]
    )
    decade = float(excess[excess > 0].mean() * np.log(10))
    origin = max(start - score * decade for start, score in starts.values())
    usual = float(np.quantile(strangers.evidence[strangers["rank"] == RUNNER_UP], 0.99))
    return Calibration(origin, decade, usual)


def fit_model(table: Table, seed: int = 0) -> Model:
    voters = export(fit_forest(table, seed), fit_network(table, seed).to_graph())
    return calibrated(voters, fit_calibration(table))


def main(data: Path) -> None:
    jobs = [partial(harvest_part, data, *job) for job in product(CAMERAS, range(PARTS))]
    table = Table.join(run_all(jobs, "Comparing palms"))
    model = fit_model(table)
    np.savez_compressed(REFERENCE, recipe=RECIPE, rows=table.rows)
    FOREST.write_bytes(model.to_bytes())
    print(f"Fitted {FOREST.name} to {len(table):,} comparisons: {model.calibration}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
