"""An evaluation as one self-contained HTML page, with the worst cases as pictures."""

import base64
from dataclasses import dataclass

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from tools.evaluation.metrics import UNRANKED, ranks
from tools.evaluation.results import Results
from tools.evaluation.trial import Shot, Trial
from tools.reports.evaluation.plots import plots
from tools.reports.evaluation.table import HEADER, describe, rows

WORST = 9  # cases of each kind


@dataclass(frozen=True)
class Picture:
    role: str
    name: str
    uri: str


@dataclass(frozen=True)
class Case:
    verdict: str
    pictures: list[Picture]


def page(results: Results) -> str:
    trial = results.trial
    pages = Environment(
        loader=PackageLoader("tools.reports"), autoescape=True, undefined=StrictUndefined
    )
    return pages.get_template("evaluation.html").render(
        description=describe(trial),
        header=HEADER,
        rows=rows(results),
        notes=results.notes,
        plots=plots(results),
        weakest=_weakest_members(trial),
        strongest=_strongest_strangers(trial),
        failures=[_picture(shot.failure or "", shot) for shot in trial.failures[: 3 * WORST]],
        failed=len(trial.failures),
        unreadable=trial.unreadable,
    )


def _weakest_members(trial: Trial) -> list[Case]:
    """The worst ranks, then the lowest scores; one probe a palm."""
    scores = trial.closed.scores
    places = ranks(scores, trial.mates)
    own = scores[np.arange(len(scores)), trial.mates]
    cases = []
    for probe in _one_per_palm(trial, np.lexsort((own, -places))):
        palm = trial.mates[probe]
        pictures = [_picture("Probe", trial.probes[probe]), _enrolled("Own palm", trial, palm)]
        verdict = f"Rank {places[probe]}, score {own[probe]:.3g}"
        if places[probe] == UNRANKED:
            verdict = "Own palm not scored"
        others = np.where(trial.closed.palms == palm, -np.inf, scores[probe])
        if np.isfinite(others.max()):
            pictures.append(_enrolled("Best other palm", trial, int(others.argmax())))
            verdict += f"; best other {others.max():.3g}"
        cases.append(Case(verdict, pictures))
    return cases


def _strongest_strangers(trial: Trial) -> list[Case]:
    """From the open-set galleries if there are any, else from the one that holds everyone."""
    people = np.array([palm.person for palm in trial.split.palms])
    scores = np.full_like(trial.closed.scores, -np.inf)
    for gallery in trial.open or [trial.closed]:
        stranger = ~np.isin(trial.mates, gallery.palms) if trial.open else trial.acquired
        scores[np.ix_(stranger, gallery.palms)] = gallery.scores[stranger]
    scores[people[trial.mates, None] == people] = -np.inf
    best = scores.max(axis=1)
    return [
        Case(
            f"Score {best[probe]:.3g}",
            [
                _picture("Probe", trial.probes[probe]),
                _enrolled("Someone else", trial, int(scores[probe].argmax())),
            ],
        )
        for probe in _one_per_palm(trial, np.argsort(-best, kind="stable"))
        if np.isfinite(best[probe])
    ]


def _one_per_palm(trial: Trial, order: np.ndarray) -> list[int]:
    order = order[trial.acquired[order]]
    _, firsts = np.unique(trial.mates[order], return_index=True)
    return order[np.sort(firsts)][:WORST].tolist()


def _enrolled(role: str, trial: Trial, palm: int) -> Picture:
    return _picture(role, min(trial.enrolled[palm], key=lambda shot: shot.failure is not None))


def _picture(role: str, shot: Shot) -> Picture:
    png = base64.b64encode(cv2.imencode(".png", shot.crop.pixels)[1].tobytes()).decode()
    return Picture(role, shot.image.name, f"data:image/png;base64,{png}")
