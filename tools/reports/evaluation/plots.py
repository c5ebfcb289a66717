"""The plots of an evaluation's page."""

import base64
import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from tools.evaluation import metrics
from tools.evaluation.metrics import Scores
from tools.evaluation.results import Results

BLUE, ORANGE = "#0072b2", "#d55e00"  # told apart with any colour vision
FEWEST_FOR_A_CURVE = 30  # strangers; with fewer, no rate below 10% can be shown
_PERCENT = FuncFormatter(lambda share, _: f"{100 * share:.5g}%")


def plots(results: Results) -> dict[str, str]:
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
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
