"""The demonstration's picture: each step from frame to decision, one visitor to a row."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from tools.demo.story import Visit
from tools.reports.explain.panels import code_colours

STEPS = ("1. Locate the palm", "2. Cut a crop", "3. Code its lines", "4. Compare and decide")
GREEN, RED = "#12803c", "#b3261e"


def draw_steps(visits: list[Visit], path: Path) -> None:
    figure = Figure(figsize=(11.5, 2.4 * len(visits) + 0.4), layout="constrained")
    grid = figure.subplots(len(visits), len(STEPS), squeeze=False, width_ratios=(4, 3, 3, 4))
    for axes, step in zip(grid[0], STEPS, strict=True):
        axes.set_title(step)
    for axes in grid.flat:
        axes.set_axis_off()
    for (frame, crop, code, decision), visit in zip(grid, visits, strict=True):
        frame.imshow(visit.frame, cmap="gray", vmin=0, vmax=255)
        frame.text(10, 10, visit.path.stem, color="white", va="top")
        if sample := visit.sample:
            frame.add_patch(Polygon(sample.crop.corners, fill=False, color="gold", linewidth=1.5))
            crop.imshow(sample.crop.pixels, cmap="gray")
            code.imshow(code_colours(sample.code))
        colour = GREEN if visit.admitted else RED
        decision.text(0.5, 0.5, visit.verdict, color=colour, ha="center", size=14, wrap=True)
    figure.savefig(path, dpi=100)
