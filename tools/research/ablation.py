"""What each kind of feature adds to the vote: `make ablation`.

It works on the shipped table of comparisons. Each half of the people is judged by a model fitted
on the other half, one comparison at a time, with no runners-up.
"""

import numpy as np

from device.pipeline.lines.compare import LINE_FEATURES
from device.pipeline.match.comparison import CODE_FEATURES, FEATURES
from tools.evaluation.rates import Rate
from tools.research.default_model import fit_calibration, fit_model
from tools.training.fit import passes
from tools.training.table import Table, View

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
        votes[judged] = fit_model(blinded.where(~judged)).votes(blinded.features[judged])
    return votes


def wrong_in(table: Table, votes: np.ndarray, view: View) -> tuple[Rate, Rate]:
    """The members missed, and the searches in which some stranger passed."""
    passed, seen = passes(table, votes, fit_calibration(table)), table["view"] == view
    members, strangers = seen & table["genuine"], seen & ~table["genuine"]
    search = np.cumsum(table["rank"][strangers] == 0)  # its rows lie together, in order of rank
    return (
        Rate(int((members & ~passed).sum()), int(members.sum())),
        Rate(len(set(search[passed[strangers]])), int(search[-1])),
    )


def main() -> None:
    table = Table.reference()
    choices = {
        "bit code": CODE_FEATURES,
        **{f"bit code, {kind}": CODE_FEATURES + names for kind, names in KINDS.items()},
        "all": FEATURES,
    }
    votes = {"no vote": np.ones(len(table))}
    votes |= {name: cross_fitted_votes(table, names) for name, names in choices.items()}
    rows = {name: [wrong_in(table, each, view) for view in View] for name, each in votes.items()}
    heads = (
        f"{view.name.lower()}, of {missed.total:,} / {passed.total:,}"
        for view, (missed, passed) in zip(View, rows["all"], strict=True)
    )
    print("Members missed / strangers passed\n")
    print(f"| Vote over | {' | '.join(heads)} |\n|{'---|' * (len(View) + 1)}")
    for name, rates in rows.items():
        print(f"| {name} | {' | '.join(f'{a.count:,} / {b.count:,}' for a, b in rates)} |")


if __name__ == "__main__":
    main()
