"""What an evaluation asks of a method."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from device.models.load import load_extractor
from device.pipeline.arrays import Grey, Mask
from device.pipeline.locate.crop import Crop
from tools.common.progress import Feedback
from tools.evaluation.metrics import Indices, Scores
from tools.evaluation.settings import Settings


@dataclass(frozen=True)
class Task:
    """Palms and probes go by their places in these lists. It does not say whose a probe is."""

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
        """Raises RetryError. The papers check no quality, so any crop will do."""
        return load_extractor().crop(frame, cropped=self.settings.cropped)

    @abstractmethod
    def answer(self, task: Task) -> Answers:
        """A search knows nothing of the palms outside its gallery."""


def closed_set_answers(task: Task, searches: list[Scores]) -> Answers:
    """A classifier has no one-to-one score but its output for that palm's class."""
    probes, palms = task.pairs.T
    return Answers(searches, searches[0][probes, palms])
