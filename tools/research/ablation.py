"""What each kind of feature adds to the forest: `make ablation`.

It works on the shipped table of comparisons. Each half of the people is judged by a forest fitted
on the other half, one comparison at a time, with no runners-up.
"""

import numpy as np

from device.pipeline.lines.compare import LINE_FEATURES
from device.pipeline.match.comparison import CODE_FEATURES, FEATURES
from tools.evaluation.rates import Rate
from tools.research.default_model import fit_calibration
from tools.training.fit import fit_forest, passes
from tools.training.table import Table

KINDS = {
    "lines": LINE_FEATURES,
    "fractal": ("fractal",),
    "BSIF": ("bsif",),
    "spiral": ("spiral",),
}


def cross_fitted_votes(table: Table, names: tuple[str, ...]) -> np.ndarray:
    blinded = Table(table.rows.copy())
    blinded["features"][:, [name not in names for name in FEATURES]] = 0
    votes = np.empty(len(table))
    for fold in range(2):
        judged = table["part"] % 2 == fold
        forest = fit_forest(blinded.where(~judged))
        votes[judged] = forest.predict_proba(blinded.features[judged])[:, 1]
    return votes


def errors(table: Table, votes: np.ndarray) -> list[Rate]:
    """Members missed and strongest strangers passed: as captured, then through imagined cameras."""
    wrong = passes(table, votes, fit_calibration(table)) != table["genuine"]
    return [
        Rate(int(wrong[rows].sum()), int(rows.sum()))
        for spoilt in (False, True)
        for kind in (table["genuine"], ~table["genuine"] & (table["rank"] == 0))
        for rows in [kind & (table["spoilt"] == spoilt)]
    ]


def main() -> None:
    table = Table.reference()
    forests = {
        "bit code": CODE_FEATURES,
        **{f"bit code, {kind}": CODE_FEATURES + names for kind, names in KINDS.items()},
        "all": FEATURES,
    }
    rows = {"no forest": errors(table, np.ones(len(table)))}
    rows |= {name: errors(table, cross_fitted_votes(table, of)) for name, of in forests.items()}
    columns = ("Missed", "Strangers passed", "Spoilt: missed", "Spoilt: strangers passed")
    heads = (f"{name}, of {rate.total:,}" for name, rate in zip(columns, rows["all"], strict=True))
    print(f"| Forest over | {' | '.join(heads)} |\n|---|---|---|---|---|")
    for name, rates in rows.items():
        print(f"| {name} | {' | '.join(str(rate.count) for rate in rates)} |")


if __name__ == "__main__":
    main()
