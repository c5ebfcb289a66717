"""The scores that one evaluation observed, and the error rates computed from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from device.pipeline.arrays import Mask
from device.pipeline.locate.crop import Crop
from tools.evaluation import metrics
from tools.evaluation.folder import Listing, PalmImage
from tools.evaluation.metrics import Indices, OperatingPoint, Scores
from tools.evaluation.protocols import Split
from tools.evaluation.rates import Rate
from tools.evaluation.settings import Settings

FPIRS = (0.1, 0.01, 0.001)
FMRS = (0.01, 0.001, 0.0001)
DEEPEST_RANK = 20


@dataclass(frozen=True)
class Shot:
    image: PalmImage
    palm: int  # its place in the split
    crop: Crop  # after a failure, the whole frame made small
    failure: str | None = None


@dataclass(frozen=True)
class GallerySearches:
    """Every probe, searched in one gallery."""

    palms: Indices  # rising
    scores: Scores  # probes × palms; minus infinity where there was no comparison
    matched: Mask | None  # the method's own decisions, if it makes any


@dataclass(frozen=True)
class Comparisons:
    probes: Indices
    palms: Indices
    mated: Mask
    scores: Scores


@dataclass(frozen=True)
class Trial:
    settings: Settings
    listing: Listing
    unreadable: dict[str, str]  # why, by name
    split: Split
    enrolled: list[list[Shot]]  # by palm
    probes: list[Shot]
    closed: GallerySearches  # all palms enrolled
    open: list[GallerySearches]  # each half of the people enrolled, or neither
    comparisons: Comparisons

    @cached_property
    def mates(self) -> Indices:
        """Each probe's own palm."""
        return np.array([shot.palm for shot in self.probes])

    @cached_property
    def acquired(self) -> Mask:
        return np.array([shot.failure is None for shot in self.probes])

    @property
    def failures(self) -> list[Shot]:
        return [s for shots in (*self.enrolled, self.probes) for s in shots if s.failure]


@dataclass(frozen=True)
class OpenSet:
    mated: Scores  # minus infinity unless the probe's own palm came first
    strangers: Scores  # each stranger's best score
    fnir_at_fpir: dict[float, OperatingPoint | None]
    decided: tuple[Rate, Rate] | None  # FPIR and FNIR of the method's own decisions


@dataclass(frozen=True)
class Results:
    trial: Trial
    cmc: list[Rate]
    mated: Scores
    non_mated: Scores
    eer: OperatingPoint | None
    fnmr_at_fmr: dict[float, OperatingPoint | None]
    open_set: OpenSet | None
    failure_to_acquire: Rate
    failure_to_enrol: Rate
    notes: list[str]


def measure(trial: Trial) -> Results:
    pairs = trial.comparisons
    mated, non_mated = pairs.scores[pairs.mated], pairs.scores[~pairs.mated]
    ranks = metrics.ranks(trial.closed.scores, trial.mates)
    return Results(
        trial=trial,
        cmc=metrics.cmc(ranks, min(DEEPEST_RANK, len(trial.enrolled))),
        mated=mated,
        non_mated=non_mated,
        eer=metrics.equal_error(mated, non_mated),
        fnmr_at_fmr={fmr: metrics.at_false_positive_rate(mated, non_mated, fmr) for fmr in FMRS},
        open_set=_open_set(trial) if trial.open else None,
        failure_to_acquire=_share(~trial.acquired),
        failure_to_enrol=_share(np.array([all(s.failure for s in own) for own in trial.enrolled])),
        notes=_notes(trial),
    )


def _open_set(trial: Trial) -> OpenSet:
    """A member's failure to acquire counts as a miss. A stranger's is left out of the count."""
    mated, strangers, missed, let_in = [], [], [], []
    for gallery in trial.open:
        member = np.isin(trial.mates, gallery.palms)
        stranger = ~member & trial.acquired
        best = gallery.scores.max(axis=1)
        own = np.searchsorted(gallery.palms, trial.mates[member])
        first = metrics.ranks(gallery.scores[member], own) == 1
        mated.append(np.where(first, best[member], -np.inf))
        strangers.append(best[stranger])
        if gallery.matched is not None:
            missed.append(~(first & gallery.matched[member]))
            let_in.append(gallery.matched[stranger])
    scores = np.concatenate(mated), np.concatenate(strangers)
    points = {fpir: metrics.at_false_positive_rate(*scores, fpir) for fpir in FPIRS}
    decided = (_share(np.concatenate(let_in)), _share(np.concatenate(missed))) if missed else None
    return OpenSet(*scores, points, decided)


def _share(happened: Mask) -> Rate:
    return Rate(int(happened.sum()), len(happened))


def may_be_crops(trial: Trial) -> bool:
    return bool(trial.acquired.mean() < 0.5 and not trial.settings.cropped)


def _notes(trial: Trial) -> list[str]:
    notes = list(trial.listing.notes)
    enrolled = {shot.crop.pixels.tobytes() for own in trial.enrolled for shot in own}
    copies = [s.image.name for s in trial.probes if s.crop.pixels.tobytes() in enrolled]
    for what, names in (
        ("Unreadable files, left out", list(trial.unreadable)),
        ("Images whose names give no palm, left out", trial.listing.unlabelled),
        ("Palms with too few images, left out", trial.split.too_few),
        ("Probes that are copies of an enrolled image", copies),
    ):
        if names:
            notes.append(f"{what}: {len(names)} ({', '.join(names[:5])}{', …' * (len(names) > 5)})")
    if may_be_crops(trial):
        notes.append("Most probes show no usable palm, as when they are palm crops already.")
    if len({palm.person for palm in trial.split.palms}) < 2:
        notes.append("The names make all palms one person's, so there are no strangers.")
    return notes
