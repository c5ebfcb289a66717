"""Fits the weights that tell backs from palms and left from right, given the data folder."""

import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from rich.progress import track
from sklearn.linear_model import LogisticRegression

from device.models.networks import SHIPPED, SIDES, load_locator
from device.pipeline.arrays import Floats
from device.pipeline.locate.sides import Side, features
from tools.research.datasets import BACKS, COEP, HANDS_11K, PALMS, PalmFolder, list_palms
from tools.research.held_out import LEFT_OUT
from tools.research.locator.examples import sides_example
from tools.research.locator.label import Labelled, halved
from tools.research.scenes.cutout import cut_out, read_colour

IMAGES = {BACKS: 10, PALMS: 3, HANDS_11K: 3, COEP: 2}  # of each hand, at most
EXAMPLES, BACKS_SHARE = 24_000, 0.4
REGULARISATION = 0.01  # scikit-learn's C, for standardised features
LEAST_SPREAD = 0.05  # so that a feature that hardly varies is not magnified


def label(palm: PalmFolder, random: Generator) -> list[Labelled]:
    """Posed by the shipped locator, in grey or in one colour channel as under a coloured light."""
    hands, most = [], IMAGES[palm.dataset]
    for path in palm.images[:: max(1, len(palm.images) // most)][:most]:
        cutout = cut_out(colour := read_colour(path))
        if sighting := load_locator().sight(cutout.pixels):
            lights = [cutout.pixels] * 3 + list(cv2.split(colour))
            pixels = np.asarray(lights[random.integers(len(lights))], np.uint8)
            hands.append(halved(palm, replace(cutout, pixels=pixels), sighting.pose))
    return hands


def fit(rows: Floats, is_back: np.ndarray, is_left: np.ndarray) -> Floats:
    """Rows are `features`, which end with the bias. Backs teach nothing about left and right."""
    mean, spread = rows[:, :-1].mean(axis=0), rows[:, :-1].std(axis=0) + LEAST_SPREAD
    standard, weights = (rows[:, :-1] - mean) / spread, []
    for inputs, answers in (standard, is_back), (standard[~is_back], is_left[~is_back]):
        model = LogisticRegression(C=REGULARISATION, max_iter=300).fit(inputs, answers)
        slopes = model.coef_[0] / spread
        weights.append([*slopes, model.intercept_[0] - slopes @ mean])
    return np.array(weights, np.float32)


def main(data: Path) -> None:
    random = np.random.default_rng(0)
    folders = [palm for dataset in IMAGES for palm in list_palms(data, dataset)]
    hands = [hand for palm in track(folders, "Labelling") for hand in label(palm, random)]
    backs = np.array([hand.palm.dataset == BACKS for hand in hands])
    chances = np.where(backs, BACKS_SHARE / backs.sum(), (1 - BACKS_SHARE) / (~backs).sum())
    chosen = random.choice(len(hands), EXAMPLES, p=chances)
    mirrors = random.choice((1, -1), EXAMPLES)
    examples = []
    for index, mirror in track(list(zip(chosen, mirrors, strict=True)), "Drawing"):
        _, _, *trunk = load_locator().refiner(sides_example(hands[index], random, mirror)[None])
        examples.append(features(trunk))
    rows = np.array(examples)
    is_left = np.array([hand.palm.side is Side.LEFT for hand in hands])[chosen] ^ (mirrors < 0)
    for folder, left_out in {SHIPPED: lambda _palm: False, **LEFT_OUT}.items():
        allowed = np.array([not left_out(hand.palm) for hand in hands])[chosen]
        np.save(folder / SIDES, fit(rows[allowed], backs[chosen][allowed], is_left[allowed]))
    print(f"Fitted to {backs.sum()} backs and {(~backs).sum():,} palms.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
