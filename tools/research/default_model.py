"""Rebuild the default model: `python -m tools.research.default_model DATA`, or `make models`."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from device.models.load import FOREST, load_extractor
from device.pipeline.frame import to_frame
from device.pipeline.locate.crop import Crop
from device.pipeline.retry import RetryError
from tools.common.images import read_image
from tools.research.datasets import COEP, HANDS_11K, PARTS, TONGJI, list_palms
from tools.research.parallel import run_all
from tools.training.fit import fit_model
from tools.training.harvest import KnownPalm, harvest, harvest_spoilt
from tools.training.table import Table

CAMERAS = {TONGJI: 80, COEP: 20, HANDS_11K: 20}  # imagined ones, per part


def _crops(images: Sequence[Path], cropped: bool) -> list[Crop]:
    crops = []
    for image in images:
        with suppress(RetryError):
            crops.append(load_extractor().crop(to_frame(read_image(image)), cropped=cropped))
    return crops


def harvest_part(data: Path, dataset: str, part: int) -> Table:
    folders = [folder for folder in list_palms(data, dataset) if folder.part == part]
    people = [folder.person for folder in folders]
    cropped = dataset == TONGJI
    palms = [
        KnownPalm(people.index(f.person), _crops(f.enrolled, cropped), _crops(f.probes, cropped))
        for f in folders
    ]
    rng = np.random.default_rng([part, *dataset.encode()])
    spoilt = harvest_spoilt(palms, dataset, part, CAMERAS[dataset], rng)
    return Table.join([harvest(palms, dataset, part), spoilt])


def main(data: Path) -> None:
    jobs = [partial(harvest_part, data, *job) for job in product(CAMERAS, range(PARTS))]
    table = Table.join(run_all(jobs, "Comparing palms"))
    model = fit_model(table)
    table.save_as_reference()
    FOREST.write_bytes(model.to_bytes())
    print(f"Fitted {FOREST.name} to {len(table):,} comparisons: {model.calibration}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
