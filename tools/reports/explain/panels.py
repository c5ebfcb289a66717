"""The panels of an explanation: an image's steps from frame to code, and its closest palm."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from device.pipeline.arrays import Grey
from device.pipeline.lines.curve import LINE_NAMES, Lines, Plane, present
from device.pipeline.lines.elastic import geodesic
from device.pipeline.lines.overlap import MEASURES, best_overlap, measure, spaced
from device.pipeline.lines.ridges import find_ridges
from device.pipeline.locate.crop import SIZE, Crop
from device.pipeline.match.following import Alignment
from device.pipeline.texture.code import MARGIN, ORIENTATIONS, Code
from device.pipeline.texture.fractal import fractal_grid
from tools.reports.explain.explanation import Finding

LINE_COLOURS = ("#d55e00", "#009e73", "#0072b2")  # told apart with any colour vision

GREEN, RED, GREY = "#12803c", "#b3261e", "#777777"
SHAPES = 5  # drawn along a geodesic
CLEAR_BLOCK = 0.7  # evidence; about the most that a block of the same palm gives
LONGEST_LABEL = 16  # characters of a name beside its bar


def draw_frame(axes: Axes, frame: Grey, crop: Crop | None) -> None:
    axes.set_title("Frame")
    axes.imshow(frame, cmap="gray", vmin=0, vmax=255)
    if crop:
        axes.add_patch(Polygon(crop.corners - 0.5, fill=False, color="gold", linewidth=1.5))
        axes.plot(
            *(crop.corners[:2] - 0.5).T, color="gold", linewidth=4, scalex=False, scaley=False
        )
        axes.set_xlabel("the thick side faces the fingers")


def draw_crop(axes: Axes, crop: Crop) -> None:
    axes.set_title("Crop")
    axes.imshow(crop.pixels, cmap="gray", vmin=0, vmax=255)
    if not crop.skin.all():
        axes.imshow(~crop.skin[..., None] * np.array([1, 0, 1, 0.5]))
        axes.set_xlabel("purple is not used")


def draw_ridges(axes: Axes, crop: Crop) -> None:
    ridges = find_ridges(crop)
    axes.set(title="Ridges", xlabel="yellow passes hysteresis")
    axes.imshow(ridges.strength, cmap="gray")
    axes.imshow(ridges.kept[..., None] * np.array([1, 0.85, 0, 1]))


def draw_lines(axes: Axes, crop: Crop, lines: Lines) -> None:
    axes.set_title("Principal lines")
    draw_backdrop(axes, crop)
    for name, line, colour in zip(LINE_NAMES, lines, LINE_COLOURS, strict=True):
        label = name if present(line) else f"no {name}"
        axes.plot(line[:, 0], line[:, 1], color=colour, linewidth=2, label=label)
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=3,
        frameon=False,
        borderpad=0,
        columnspacing=0.8,
        handlelength=1,
    )


def draw_fractal(axes: Axes, crop: Crop) -> None:
    axes.set(title="Fractal grid", xlabel="dimension: 0 (dark) to 2 (bright)")
    axes.imshow(fractal_grid(crop), cmap="viridis", vmin=0, vmax=2)


def draw_code(axes: Axes, code: Code) -> None:
    axes.set(title="Bit code", xlabel="fine dark lines, by direction")
    axes.imshow(code_colours(code))


def code_colours(code: Code) -> np.ndarray:
    """Colour each pixel by the orientations at which its finer filters found a dark line."""
    words = (code.signs & code.sure)[MARGIN:-MARGIN, MARGIN:-MARGIN]
    found = np.stack([words >> np.uint64(bit) & np.uint64(1) for bit in range(ORIENTATIONS)], -1)
    hues = np.arange(ORIENTATIONS)[:, None] / ORIENTATIONS - np.arange(3) / 3
    return np.clip(found @ (1 + np.cos(2 * np.pi * hues)) / 4, 0, 1)


def draw_backdrop(axes: Axes, crop: Crop) -> None:
    """The crop, with its contrast stretched and paled so that curves show on it."""
    axes.imshow(crop.filled(), cmap="gray", alpha=0.75)
    axes.set(xlim=(-0.5, SIZE - 0.5), ylim=(SIZE - 0.5, -0.5))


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
    x, y = alignment.places.transpose(2, 0, 1)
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
