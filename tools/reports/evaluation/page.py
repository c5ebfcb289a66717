"""An evaluation as one self-contained HTML page, with its plots and its worst cases."""

import base64
import io
from dataclasses import dataclass

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from tools.evaluation import metrics
from tools.evaluation.metrics import UNRANKED, Scores, ranks
from tools.evaluation.results import Results, Shot, Trial
from tools.reports.evaluation.table import HEADER, describe, rows

WORST = 9  # cases of each kind

BLUE, ORANGE = "#0072b2", "#d55e00"  # told apart with any colour vision
FEWEST_FOR_A_CURVE = 30  # strangers; with fewer, no rate below 10% can be shown
_PERCENT = FuncFormatter(lambda share, _: f"{100 * share:.5g}%")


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
        plots=_plots(results),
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
    return Picture(
        role, shot.image.name, _png_uri(cv2.imencode(".png", shot.crop.pixels)[1].tobytes())
    )


def _plots(results: Results) -> dict[str, str]:
    """Each plot that the sample supports, as a data URI, by its caption."""
    drawn = {"CMC, with 95% intervals": _cmc(results)}
    mated, non_mated = results.mated, results.non_mated
    if results.eer:
        drawn["Comparison scores"] = _histograms(mated, non_mated)
        if len(non_mated) >= FEWEST_FOR_A_CURVE:
            drawn["DET of comparisons"] = _det(mated, non_mated, "FMR", "FNMR")
    if (searches := results.open_set) and len(searches.strangers) >= FEWEST_FOR_A_CURVE:
        drawn["DET of open-set searches"] = _det(searches.mated, searches.strangers, "FPIR", "FNIR")
    return {caption: _uri(axes) for caption, axes in drawn.items()}


def _cmc(results: Results) -> Axes:
    axes = _axes("Rank", "Identification rate")
    ranks = range(1, len(results.cmc) + 1)
    low, high = np.array([rate.interval() for rate in results.cmc]).T
    axes.fill_between(ranks, low, high, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(ranks, [rate.share for rate in results.cmc], ".-", color=BLUE)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(_PERCENT)
    return axes


def _histograms(mated: Scores, non_mated: Scores) -> Axes:
    axes = _axes("Score", "Comparisons")
    bins = np.histogram_bin_edges(np.concatenate([mated, non_mated]), 50).tolist()
    for scores, label, colour in ((non_mated, "non-mated", ORANGE), (mated, "mated", BLUE)):
        axes.hist(scores, bins, label=label, color=colour, alpha=0.6, log=True)
    axes.legend()
    return axes


def _det(mated: Scores, non_mated: Scores, false: str, miss: str) -> Axes:
    """It stops at the lowest false rate that the sample supports."""
    axes = _axes(false, miss)
    rates = np.geomspace(3 / len(non_mated), 0.999, 100)
    points = [metrics.at_false_positive_rate(mated, non_mated, rate) for rate in rates]
    misses = [point.false_negatives for point in points if point]
    low, high = np.array([rate.interval() for rate in misses]).T
    axes.fill_between(rates, low, high, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(rates, [rate.share for rate in misses], color=BLUE)
    axes.set_xscale("log")
    axes.set_ylim(bottom=-0.02 * high.max())
    axes.xaxis.set(major_formatter=_PERCENT, minor_formatter=NullFormatter())
    axes.yaxis.set_major_formatter(_PERCENT)
    return axes


def _axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(4.8, 3.2), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _uri(axes: Axes) -> str:
    png = io.BytesIO()
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(png, format="png", dpi=170, metadata={"Software": None})
    return _png_uri(png.getvalue())


def _png_uri(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
