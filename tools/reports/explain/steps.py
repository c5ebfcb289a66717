"""The panels that show one image's own steps, from frame to code."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from device.pipeline.arrays import Grey
from device.pipeline.lines.curve import LINE_NAMES, Lines, present
from device.pipeline.lines.ridges import find_ridges
from device.pipeline.locate.crop import SIZE, Crop
from device.pipeline.texture.code import MARGIN, ORIENTATIONS, Code
from device.pipeline.texture.fractal import fractal_grid

LINE_COLOURS = ("#d55e00", "#009e73", "#0072b2")  # told apart with any colour vision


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
