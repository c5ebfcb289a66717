"""Lay an explanation out as one picture."""

import io
import textwrap
import warnings
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from device.formats.files import private
from device.pipeline.lines.curve import moved
from tools.reports.explain import panels
from tools.reports.explain.explanation import Explanation, admitted, verdict, why

WIDTH, STEPS_HEIGHT, MATCH_HEIGHT, TEXT_HEIGHT = 16, 3.2, 4.0, 0.24  # inches
COLUMNS = 170  # characters in a line of text


def save_picture(explanation: Explanation, title: str, path: Path) -> None:
    """In the format that the suffix names. It shows a palm, so only its owner may read it."""
    picture = io.BytesIO()
    # A name is never a formula. One in a script that the font lacks shows as boxes.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw(explanation, title).savefig(
            picture, format=path.suffix[1:].lower(), dpi=100, bbox_inches="tight"
        )
    with open(path, "wb", opener=private) as file:
        file.write(picture.getvalue())


def draw(explanation: Explanation, title: str) -> Figure:
    text = [line for reason in why(explanation) for line in textwrap.wrap(reason, COLUMNS)]
    heights = [0.6 + TEXT_HEIGHT * len(text), STEPS_HEIGHT]
    heights += [MATCH_HEIGHT] * bool(explanation.finding)
    figure = Figure(figsize=(WIDTH, sum(heights)), layout="constrained")
    rows = figure.add_gridspec(len(heights), height_ratios=heights)
    head, own, *against = (figure.add_subfigure(rows[row]) for row in range(len(heights)))
    searched = explanation.has_site or explanation.retry
    colour = panels.GREEN if admitted(explanation) else panels.RED if searched else "black"
    heading = f"{verdict(explanation)}  ({title})"
    head.text(0.01, 1 - 0.12 / heights[0], heading, size=15, color=colour, va="top")
    head.text(0.01, 1 - 0.5 / heights[0], "\n".join(text), size=11, va="top", linespacing=1.4)

    crop, sample = explanation.crop, explanation.sample
    axes = _axes(own, 6 if sample else 2 if crop else 1)
    panels.draw_frame(axes[0], explanation.frame, crop)
    if crop:
        panels.draw_crop(axes[1], crop)
    if sample:
        crop, lines = sample.crop, sample.template.lines
        panels.draw_ridges(axes[2], crop)
        panels.draw_lines(axes[3], crop, lines)
        panels.draw_fractal(axes[4], crop)
        panels.draw_code(axes[5], sample.code)
        if finding := explanation.finding:
            best = finding.decision.candidates[0]
            alignment = best.comparison.alignment
            means = moved(best.palm.lines, alignment.warp)
            axes = _axes(against[0], 4)
            panels.draw_means(axes[0], crop, lines, means)
            panels.draw_geodesics(axes[1], lines, means)
            panels.draw_blocks(axes[2], crop, alignment)
            panels.draw_scores(axes[3], finding)
    return figure


def _axes(row: SubFigure, count: int) -> list[Axes]:
    return list(row.subplots(1, count, squeeze=False, subplot_kw={"xticks": [], "yticks": []})[0])
