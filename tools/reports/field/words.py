"""Figures and the logs' terms, as the page and the terminal say them."""

from datetime import date
from typing import Any

from tools.logs import words as log_words
from tools.reports.field.finding import SECURITY
from tools.reports.field.stats import Figures

TERMS = {
    "missing": "events missing",
    "broken": "chain broken",
    "restarted": "log went back",
    "damaged": "log damaged",
    "unwritable": "log not writable",
    "undelivered": "grant not delivered",
}
INTERVALS = (
    "The first interval takes all tries to be independent, which one person's are not. The one by "
    "person allows for errors falling on a few people: go by it for what others can expect."
)
RANGES = "A range of counts is what the logs leave open: a door stops as soon as it has decided."


def term(word: str) -> str:
    return TERMS.get(word) or log_words.term(word)


def counts_in_words(counts: dict[str, int]) -> str:
    ranked = sorted(counts.items(), key=lambda item: -item[1])
    return ", ".join(f"{term(word)} {count:,}" for word, count in ranked)


def number(value: float | None, form: str = ",", unit: str = "") -> str:
    return "–" if value is None else f"{value:{form}}{unit}".replace("-", "−")


def percent(share: float) -> str:
    digits = 2 if share < 0.1 else 3
    return f"{float(f'{100 * share:.{digits}g}'):g}%"


def first_try(figures: Figures) -> float | None:
    visits = figures["member_visits"]
    return 100 * figures["first_try"] / visits if visits else None


def rate(counted: dict[str, Any]) -> str:
    """With its counts and its 95% interval."""
    count, total, unknown = counted["count"], counted["total"], counted.get("unknown")
    if not total:
        return "none to count"
    if unknown == total:
        return "the logs do not tell"
    if unknown:
        return f"{count:,} to {count + unknown:,} of {total:,} ({interval(counted)})"
    return f"{count:,} of {total:,} = {percent(counted['rate'])} ({interval(counted)})"


def interval(ends: Figures | None) -> str:
    return f"{percent(ends['low'])[:-1]}–{percent(ends['high'])}" if ends else "–"


def alternatives(trial: Figures) -> list[tuple[str, str, str]]:
    """Each other threshold and model, with its errors among usable attempts."""
    named = [
        (f"threshold {number(one['offset'], '+')}" if one["offset"] else "as it was", one)
        for one in trial["thresholds"]
    ]
    named += [(f"model {one['model']}", one) for one in trial["other_models"]]
    if len(trial["models"]) > 1:
        named += [(f"only while on {model}", one) for model, one in trial["models"].items()]
    return [(name, rate(one["fnir"]), rate(one["fpir"])) for name, one in named]


def reweighted(trial: Figures) -> list[str]:
    names = {
        "failure_to_acquire": "failure to acquire",
        "fnir": "members missed",
        "fpir": "strangers matched",
    }
    rates = (trial["reweighted"] or {}).items()
    parts = [f"{names[key]} {percent(share)}" for key, share in rates if share is not None]
    return (
        [f"Weighted to make up for that, those of attempts are about: {', '.join(parts)}."]
        if parts
        else []
    )


def verdict(report: Figures) -> str:
    """The whole report in a sentence or two."""
    if found := len(report["findings"]):
        grave = sum(one["kind"] in SECURITY for one in report["findings"])
        things = "One thing needs" if found == 1 else f"{found:,} things need"
        if not grave:
            return f"{things} attention. Nothing points to anyone getting in who should not."
        if grave == found:
            return f"{things} attention, for the security of the building."
        return f"{things} attention, {grave:,} of them for the security of the building."
    if not report["events"]:
        return "There are no events to judge. Choose another period, or fetch the doors' logs."
    if report["judged"]:
        return "Nothing to do: no door or person stands out."
    return "Nothing stands out, but there is too little data to say that all is well."


def short_day(day: str, report: Figures) -> str:
    when = date.fromisoformat(day)
    one_year = report["first_day"][:4] == report["last_day"][:4]
    return f"{when.day} {when:%b}" if one_year else f"{when:%b %Y}"
