import csv

from tools.reports.evaluation.files import _write


def test_no_name_runs_as_a_formula_and_numbers_stay_numbers(tmp_path):
    _write(tmp_path / "scores.csv", [("=1+1", " @x", "a;=cmd", "＝1", -1.5)])
    with (tmp_path / "scores.csv").open(encoding="utf-8") as file:
        assert next(csv.reader(file)) == ["'=1+1", "' @x", "a;'=cmd", "'＝1", "-1.5"]
