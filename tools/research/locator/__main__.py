"""Writes every weight of the locator. The arguments are the data folder and MediaPipe's wheel."""

import io
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from device.models.networks import SHIPPED
from device.pipeline.locate.trunk import Trunk
from tools.research.datasets import COEP, HANDS_11K, PalmFolder, list_palms
from tools.research.held_out import LEFT_OUT
from tools.research.locator import trunks
from tools.research.locator.examples import Example, finder_example, refiner_example
from tools.research.locator.heads import FinderHead, Head, RefinerHead, fit, prepare
from tools.research.locator.label import Labelled, label
from tools.research.parallel import run_all


@dataclass(frozen=True)
class Plan:
    name: str
    trunk: Callable[[Path], Trunk]
    head: type[Head]
    example: Callable[[Labelled, Generator], Example]
    examples: int  # each is about 36 kB of features, held in memory
    steps: int


PLANS = [
    Plan("finder", trunks.finder_trunk, FinderHead, finder_example, 30_000, 1500),
    Plan("refiner", trunks.refiner_trunk, RefinerHead, refiner_example, 80_000, 3000),
]


def label_all(palms: list[PalmFolder], wheel: Path) -> list[Labelled]:
    landmarks = trunks.labeller(wheel)
    return [hand for palm in palms for hand in label(palm, landmarks)]


def train(plan: Plan, hands: list[Labelled], wheel: Path) -> dict[Path, bytes]:
    """The trunk, the head that ships, and the heads that accuracy is measured with."""
    torch.set_num_threads(1)
    trunk = plan.trunk(wheel)
    examples = prepare(hands, plan.example, trunk, plan.examples)
    np.savez_compressed(written := io.BytesIO(), **vars(trunk))
    files = {SHIPPED / f"{plan.name}-trunk.npz": written.getvalue()}
    for folder, left_out in {SHIPPED: lambda _palm: False, **LEFT_OUT}.items():
        allowed = np.array([not left_out(hand.palm) for hand in hands])
        files[folder / f"{plan.name}-head.onnx"] = fit(plan.head, examples, allowed, plan.steps)
    return files


def main(data: Path, wheel: Path) -> None:
    palms = list_palms(data, HANDS_11K) + list_palms(data, COEP)
    middle = len(palms) // 2
    jobs = [partial(label_all, half, wheel) for half in (palms[:middle], palms[middle:])]
    hands = [hand for half in run_all(jobs, "Labelling") for hand in half]
    for files in run_all([partial(train, plan, hands, wheel) for plan in PLANS], "Fitting"):
        for path, weights in files.items():
            path.write_bytes(weights)
    print(f"Fitted the locator to {len(hands):,} hands. Raise RECIPE, and run `make models`.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
