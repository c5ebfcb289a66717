"""An evaluation in words and rows, for the terminal and for the page."""

from tools.evaluation.metrics import OperatingPoint, trials_needed
from tools.evaluation.protocols import Protocol
from tools.evaluation.rates import Rate
from tools.evaluation.results import Results, Trial

HEADER = ("Measure", "Rate", "Count", "95% interval")
RANKS = (1, 5)

Row = tuple[str, str, str, str]


def describe(trial: Trial) -> list[str]:
    settings, palms = trial.settings, trial.split.palms
    within = trial.split.protocol == Protocol.WITHIN
    enrolled = _range([len(palm.enrolled) for palm in palms])
    return [
        f"{settings.method}{' as published' * settings.as_published} on {settings.folder}",
        f"{'Within a capture session' if within else 'Across capture sessions'}, "
        f"seed {settings.seed}. Palms: {len(palms)}; people: {len({p.person for p in palms})}. "
        f"Images per palm: {enrolled} enrolled, {_range([len(p.probes) for p in palms])} probing.",
    ]


def rows(results: Results) -> list[Row]:
    cmc = results.cmc
    table = [_row(f"Rank-{k} identification rate", cmc[k - 1]) for k in RANKS if k < len(cmc)]
    if eer := results.eer:
        table.append(("EER", percent(eer.mean), "", _interval(*eer.span())))
        table += [_row("  FMR", eer.false_positives), _row("  FNMR", eer.false_negatives)]
        table += _points("FNMR", "FMR", results.fnmr_at_fmr, "non-mated comparisons")
    if open_set := results.open_set:
        table += _points("FNIR", "FPIR", open_set.fnir_at_fpir, "strangers' searches")
        if open_set.decided:
            table.append(_row("FPIR as shipped", open_set.decided[0]))
            table.append(_row("FNIR as shipped", open_set.decided[1]))
    table.append(_row("Failure to acquire", results.failure_to_acquire))
    table.append(_row("Failure to enrol", results.failure_to_enrol))
    return table


def percent(share: float) -> str:
    """Three or four figures, and more where a near miss would read as 100%."""
    figures = 3 if share < 0.1 else 4 if share < 0.9999 else 5 if share < 0.99999 else 7
    return f"{100 * share:.{figures}g}%"


def _points(
    miss: str, false: str, points: dict[float, OperatingPoint | None], trials: str
) -> list[Row]:
    table: list[Row] = []
    for rate, point in points.items():
        name = f"{miss} at {false} {percent(rate)}"
        if point is None:
            return [*table, (name, "n/a", "", f"needs {trials_needed(rate):,} {trials}")]
        table += [_row(name, point.false_negatives), _row(f"  {false}", point.false_positives)]
    return table


def _row(name: str, rate: Rate) -> Row:
    counted = f"{rate.count:,} of {rate.total:,}"
    return name, percent(rate.share), counted, _interval(*rate.interval())


def _interval(low: float, high: float) -> str:
    return f"{percent(low)} to {percent(high)}"


def _range(counts: list[int]) -> str:
    return str(counts[0]) if min(counts) == max(counts) else f"{min(counts)} to {max(counts)}"
