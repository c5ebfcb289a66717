"""The panels that show an image against the closest enrolled palm."""

import numpy as np
from matplotlib.axes import Axes

from device.pipeline.lines.curve import LINE_NAMES, Lines, Plane
from device.pipeline.lines.elastic import geodesic
from device.pipeline.lines.overlap import MEASURES, best_overlap, measure, spaced
from device.pipeline.locate.crop import Crop
from device.pipeline.match.alignment import CENTRES, REACH
from device.pipeline.match.comparison import Alignment
from tools.reports.explain.explanation import Finding
from tools.reports.explain.steps import LINE_COLOURS, draw_backdrop

GREEN, RED, GREY = "#12803c", "#b3261e", "#777777"
SHAPES = 5  # drawn along a geodesic
CLEAR_BLOCK = 0.7  # evidence; about the most that a block of the same palm gives
LONGEST_LABEL = 16  # characters of a name beside its bar


def draw_means(axes: Axes, crop: Crop, lines: Lines, means: Lines) -> None:
    axes.set(title="Over the Karcher means", xlabel="dashed: the closest palm's, aligned")
    draw_backdrop(axes, crop)
    for line, mean, colour in zip(lines, means, LINE_COLOURS, strict=True):
        axes.plot(line[:, 0], line[:, 1], color=colour, linewidth=2.5)
        axes.plot(mean[:, 0], mean[:, 1], color="black", linewidth=1.2, linestyle="--")


def draw_geodesics(axes: Axes, lines: Lines, means: Lines) -> None:
    """Over the stretch that both show, which is what the elastic distance is measured on."""
    axes.set(title="Geodesics", xlabel="from this line (colour) to the mean (black)")
    axes.set(xlim=(-0.1, 1.1), ylim=(1.2, 0), aspect="equal")
    for row, (name, colour) in enumerate(zip(LINE_NAMES, LINE_COLOURS, strict=True)):
        a, b, top = spaced(lines[row]), spaced(means[row]), 0.4 * row
        if not (a.size and b.size):
            axes.text(-0.07, top + 0.08, f"{name}: missing", color=colour)
            continue
        measures = np.empty(len(MEASURES), np.float32)
        measure(a, b, measures)
        axes.text(-0.07, top + 0.08, f"{name}: {measures[0]:.3f} rad", color=colour)
        i, j, count = best_overlap(a, b)
        ours, theirs = (
            (rows[0] + 1j * rows[1])[first : first + count].astype(np.complex64)
            for rows, first in ((a, i), (b, j))
        )
        shapes = geodesic(ours, theirs, SHAPES)
        for step, (shape, shade) in enumerate(
            zip(shapes, [colour, *[GREY] * (SHAPES - 2), "black"], strict=True)
        ):
            level = _level(shape)
            axes.plot(level.real + 0.5, level.imag + top + 0.17 + 0.035 * step, color=shade)


def _level(shape: Plane) -> Plane:
    """Centred, and turned the short way until its ends are level."""
    chord = shape[-1] if shape[-1].real >= 0 else -shape[-1]
    return (shape - shape.mean()) * np.exp(-1j * np.angle(chord))


def draw_blocks(axes: Axes, crop: Crop, alignment: Alignment) -> None:
    """The template's blocks where they were found in this crop. One palm gives an even net."""
    axes.set(title="Block alignment", xlabel="dots: evidence; crosses: none")
    draw_backdrop(axes, crop)
    centres = np.dstack(np.meshgrid(CENTRES, CENTRES))
    found = centres @ alignment.warp[:, :2].T + alignment.warp[:, 2] + alignment.shifts - REACH
    x, y = found[..., 0], found[..., 1]
    axes.plot(x, y, x.T, y.T, color="black", linewidth=0.6, zorder=1)
    good = alignment.blocks > 0
    axes.scatter(x[good], y[good], 130 * (alignment.blocks[good] / CLEAR_BLOCK) ** 2, GREEN)
    axes.scatter(x[~good], y[~good], 18, RED, marker="x")


def draw_scores(axes: Axes, finding: Finding) -> None:
    decision = finding.decision
    scores = [candidate.score for candidate in decision.candidates]
    colours = [GREEN if score >= decision.threshold else GREY for score in scores]
    names = [
        name if len(name) <= LONGEST_LABEL else name[: LONGEST_LABEL - 1] + "…"
        for name in (person.name for person in finding.people)
    ]
    axes.set(title="Scores of the closest palms", xlabel="red: the threshold", box_aspect=1)
    axes.bar_label(axes.barh(range(len(scores)), scores, 0.6, color=colours), fmt="%.1f", padding=2)
    axes.axvline(decision.threshold, color=RED)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 4) - 0.5, -0.5)
    axes.use_sticky_edges = False
    axes.margins(x=0.25)
