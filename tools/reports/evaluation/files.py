"""The folder that `palmgate evaluate --out` fills."""

from pathlib import Path

from tools.evaluation.results import Results
from tools.reports.evaluation.json_report import as_json
from tools.reports.evaluation.page import page
from tools.reports.evaluation.scores import write_scores

PAGE = "report.html"


def write_files(results: Results, folder: Path) -> None:
    write_scores(results.trial, folder)
    (folder / "result.json").write_text(as_json(results) + "\n", "utf-8")
    (folder / PAGE).write_text(page(results), "utf-8", errors="backslashreplace")
