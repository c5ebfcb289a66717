"""The report as one HTML page with SVG charts. It has no script and fetches nothing."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from operator import itemgetter

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from tools.reports.field import words
from tools.reports.field.finding import SECURITY
from tools.reports.field.report import silent_after
from tools.reports.field.stats import Figures
from tools.reports.field.trial import RATES
from tools.reports.field.words import first_try, number

WIDTH, HEIGHT = 300, 80

BEGINS = b"<!doctype html><!-- palmgate report -->"
# These keep the page under 5 MB, whatever the site. The JSON has everything.
MOST_FINDINGS, MOST_DOORS, MOST_DETAILED, MOST_DAYS, MOST_POINTS = 300, 1000, 100, 4000, 100


@dataclass(frozen=True)
class ChartKind:
    title: str
    value: Callable[[Figures], float | None]
    least: tuple[float, float]  # the scale's smallest span, so that noise looks like noise
    unit: str = ""
    finding: str = ""  # the kind of finding that the chart illustrates
    bars: bool = False
    sign: str = ""


KINDS = (
    ChartKind("Visits", itemgetter("visits"), (0, 4), bars=True),
    ChartKind("First try", first_try, (50, 100), "%", "placement"),
    ChartKind("Score margin", itemgetter("margin"), (0, 10), finding="scores"),
    ChartKind("Sharpness drift", itemgetter("sharpness_drift"), (-30, 10), "%", "lens", sign="+"),
    ChartKind(
        "Brightness drift", itemgetter("brightness_drift"), (-40, 20), "%", "light", sign="+"
    ),
    ChartKind(
        "Unknown palms", itemgetter("stranger_visits"), (0, 4), finding="strangers", bars=True
    ),
)


@dataclass(frozen=True)
class Chart:
    title: str
    path: str
    bar: float | None  # their width
    zero: int | None
    top: str
    bottom: str
    latest: str
    alert: bool


def charts(days: list[Figures], span: tuple[str, str], points: int, kinds: set[str]) -> list[Chart]:
    """One door's charts. Over a long span, each point is the mean of several days."""
    first, last = (date.fromisoformat(day).toordinal() for day in span)
    step = math.ceil((last - first + 1) / points)
    slots = (last - first) // step + 1
    days = [day for day in days if day["day"]]
    slot = np.array([(date.fromisoformat(day["day"]).toordinal() - first) // step for day in days])
    drawn = []
    for kind in KINDS:
        values = np.array([kind.value(day) for day in days], float)
        if not (known := ~np.isnan(values)).any():
            continue
        at, which = np.unique(slot[known], return_inverse=True)
        means = np.bincount(which, values[known]) / np.bincount(which)
        low = math.floor(min(kind.least[0], means.min()))
        high = math.ceil(max(kind.least[1], means.max()))
        xs, ys = (at + 0.5) * WIDTH / slots, (high - means) / (high - low) * HEIGHT
        places = [f"{x:.1f} {y:.0f}" for x, y in zip(xs, ys, strict=True)]
        bars = "".join(f"M{place}V{HEIGHT}" for place in places)
        top, bottom, latest = (
            number(round(value), f"{kind.sign if round(value) else ''},", kind.unit)
            for value in (high, low, values[known][-1])
        )
        drawn.append(
            Chart(
                kind.title,
                bars if kind.bars else f"M{' '.join(places)}h0",
                round(min(0.7 * WIDTH / slots, 30), 1) if kind.bars else None,
                round(high / (high - low) * HEIGHT) if low < 0 < high else None,
                *(top, bottom, latest),
                alert=kind.finding in kinds,
            )
        )
    return drawn


def state_of(door: Figures, report: Figures) -> str:
    if any(finding["door"] == door["door"] for finding in report["findings"]):
        return "Needs work"
    if door["removed"]:
        return "Removed"
    if silent_after(door, report["last_day"]):
        return "Silent lately"
    return "Fine" if door["judged"] and report["judged"] else "Too little data"


def page(report: Figures) -> str:
    kinds = defaultdict(set)
    for finding in report["findings"]:
        kinds[finding["door"]].add(finding["kind"])
    doors = sorted(report["doors"], key=lambda door: not kinds[door["door"]])[:MOST_DOORS]
    detailed, span = doors[:MOST_DETAILED], (report["first_day"], report["last_day"])
    pages = Environment(
        loader=PackageLoader("tools.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template("field.html").render(
        report=report,
        findings=report["findings"][:MOST_FINDINGS],
        doors=doors,
        detailed=detailed,
        charts=[
            charts(door["days"], span, MOST_POINTS, kinds[door["door"]]) if span[0] else []
            for door in detailed
        ],
        places={door["door"]: place for place, door in enumerate(detailed)},
        most_days=MOST_DAYS // max(len(detailed), 1),
        box=f"0 0 {WIDTH} {HEIGHT}",
        security=SECURITY,
        rates=RATES,
        state_of=state_of,
        w=words,
    )
