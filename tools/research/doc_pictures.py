"""Draws the manual's pictures into the folder that it is given. It uses drawn hands only."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from device.models.load import load_extractor
from device.pipeline.retry import RetryError
from tools.demo.hands import Hand


def draw_photographs(path: Path) -> None:
    """Spoils one frame in several ways, and titles each with the pipeline's own answer."""
    good = Hand(1).show(angle=0)
    frames = (
        good,
        cv2.GaussianBlur(good, (0, 0), 4),
        good // 12,
        cv2.warpAffine(good, np.array([(1.0, 0, 360), (0, 1, 0)]), (640, 480), borderValue=20),
    )
    extractor = load_extractor()
    figure = Figure(figsize=(9, 2), layout="constrained")
    for axes, frame in zip(figure.subplots(1, len(frames)), frames, strict=True):
        try:
            extractor.extract(np.asarray(frame, np.uint8))
            axes.set_title("usable")
        except RetryError as retry:
            axes.set_title(retry.reason.name.lower().replace("_", " "))
        axes.imshow(frame, cmap="gray", vmin=0, vmax=255)
        axes.set_axis_off()
    figure.savefig(path, dpi=100)


def run_commands(folder: Path) -> None:
    """Leaves the pictures of `demo` and `explain` in the folder."""
    for command in (
        "demo",
        "init site",
        "--site site enroll --from palmgate-demo/members",
        "--site site explain palmgate-demo/visitors/Emre-left.png --output explain.png",
    ):
        palmgate = [sys.executable, "-m", "tools.cli", *command.split()]
        subprocess.run(palmgate, cwd=folder, check=True)


def main(target: Path) -> None:
    target.mkdir(exist_ok=True)
    with TemporaryDirectory() as name:
        scratch = Path(name)
        draw_photographs(scratch / "photographs.png")
        run_commands(scratch)
        for source in ("photographs.png", "palmgate-demo/steps.png", "explain.png"):
            with Image.open(scratch / source) as picture:
                picture.thumbnail((1300, 800))
                picture.convert("RGB").save(target / f"{Path(source).stem}.jpg", quality=85)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
