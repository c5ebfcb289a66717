"""The interface between an evaluation and a recognition method, and what the methods share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from device.models.load import load_extractor
from device.pipeline.arrays import Grey, Mask
from device.pipeline.locate.crop import Crop
from tools.common.progress import Feedback
from tools.evaluation.metrics import Indices, Scores
from tools.evaluation.settings import Settings


@dataclass(frozen=True)
class Task:
    """Palms and probes are named by their indices in these lists. A probe's owner is withheld."""

    enrolled: list[list[Crop]]  # one or more for each palm
    people: list[int]  # each palm's owner
    probes: list[Crop]
    galleries: list[list[int]]  # every probe is searched in each; the first holds every palm
    pairs: Indices  # rows of (probe, palm) to compare one to one


@dataclass(frozen=True)
class Answers:
    searches: list[Scores]  # for each gallery, probes × its palms
    comparisons: Scores  # for each pair
    matched: Mask | None = None  # galleries × probes, from a method that decides for itself


class Method(ABC):
    def __init__(self, settings: Settings, feedback: Feedback) -> None:
        self.settings = settings
        self.feedback = feedback

    def acquire(self, frame: Grey) -> Crop:
        """Cuts the palm out, or raises RetryError. The papers check no quality."""
        return load_extractor().crop(frame, cropped=self.settings.cropped)

    @abstractmethod
    def answer(self, task: Task) -> Answers:
        """Runs the searches and comparisons. A search must use no palm outside its gallery."""


def closed_set_answers(task: Task, searches: list[Scores]) -> Answers:
    """For a classifier, whose one-to-one score is its output for that palm's class."""
    probes, palms = task.pairs.T
    return Answers(searches, searches[0][probes, palms])


def shifted(image: np.ndarray, step: int) -> list[np.ndarray]:
    """Nine views of a feature map, by which grid features tolerate a misplaced crop.

    The image comes first, then four shifts of `step` along an axis, then four diagonal ones.
    """
    height, width = image.shape
    padded = np.pad(image, step, mode="reflect")
    corners = (1, 1), (0, 1), (2, 1), (1, 0), (1, 2), (0, 0), (0, 2), (2, 0), (2, 2)
    return [padded[y * step :, x * step :][:height, :width].copy() for y, x in corners]
