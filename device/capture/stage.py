"""The folder through which people and tests put things before a simulated camera.

An image, a folder of images or a JSON file moved into `hands/` is shown once and then lies in
`shown/`.
"""

import json
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from device.outputs.settings import Table

Fault = Literal["hang", "vanish", "repeat"]
SCENES_FILE = "scenes.json"  # in a folder that `palmgate-door record` has written


class Act(Table):
    """One presentation of a live hand, which shows the next image after each flash."""

    images: list[Path] = Field(min_length=1)
    screen: bool = False  # the images glow on a screen, and take no notice of the ring
    daylight: float = Field(default=0.0, ge=0)  # as a multiple of the ring's light
    stay: float = Field(default=0.0, ge=0)  # the least seconds that the hand stays


class QuarterImages(Table):
    """What each quarter of the ring adds, alone and at full power."""

    top: Path
    right: Path
    bottom: Path
    left: Path


class Scene(Table):
    """The images are sRGB grey, at an exposure of 2 ms and a gain of 1.5."""

    seconds: float = Field(ge=0)
    lit: QuarterImages
    unlit: Path | None = None  # the scene with the ring off
    drift: tuple[float, float] = (0.0, 0.0)  # pixels a second, to the right and downwards


class Scenes(Table):
    """Scenes that follow each other with nothing between."""

    scenes: list[Scene] = Field(min_length=1)
    mains_hz: Literal[50, 60] | None = None  # either, unless it is given
    flicker: float = Field(default=0.3, ge=0, le=1)  # the room light's swing, over its mean


def read_presentation(path: Path) -> Act | Scenes:
    """Read an image, a folder or a JSON file. Raises OSError or ValueError."""
    if (path / SCENES_FILE).is_file():
        path /= SCENES_FILE
    if path.is_dir():
        return Act(images=_visible(path))
    if path.suffix.lower() != ".json":
        return Act(images=[path])
    written = json.loads(path.read_bytes())
    is_scenes = isinstance(written, dict) and "scenes" in written
    return Scenes.model_validate(written) if is_scenes else Act.model_validate(written)


class Stage:
    def __init__(self, folder: Path) -> None:
        self.folder, self._hands, self._shown = folder, folder / "hands", folder / "shown"
        self._fault = folder / "camera-fault"
        for part in (self._hands, self._shown):
            part.mkdir(parents=True, exist_ok=True)

    def present(
        self,
        images: Iterable[Path],
        *,
        screen: bool = False,
        daylight: float = 0.0,
        stay: float = 0.0,
    ) -> str:
        """Queue a presentation, and return its name."""
        paths = [Path(image).resolve(strict=True) for image in images]
        return self._queue(Act(images=paths, screen=screen, daylight=daylight, stay=stay))

    def play(self, scenes: Iterable[Mapping[str, Any]], **room: Any) -> str:
        """Queue scenes, and return their name. `room` holds the other keys of `Scenes`."""
        return self._queue(Scenes.model_validate({"scenes": list(scenes), **room}))

    def shown(self, name: str) -> bool:
        """Whether that presentation has begun."""
        return (self._shown / name).exists()

    def break_camera(self, fault: Fault | None) -> None:
        """The fault lasts until it is set to None."""
        self._fault.write_text(fault or "")

    def fault(self) -> str:
        return self._fault.read_text().strip() if self._fault.exists() else ""

    def waiting(self) -> list[Path]:
        return _visible(self._hands)

    def take(self, path: Path) -> Path:
        """Move a presentation out of the queue, so that a restart does not show it again."""
        target = self._shown / path.name
        if target.exists():
            target = self._shown / f"{time.monotonic_ns()}-{path.name}"
        return path.rename(target)

    def _queue(self, presentation: Act | Scenes) -> str:
        name = f"{time.monotonic_ns():020d}.json"
        unseen = self._hands / f".{name}"
        unseen.write_text(presentation.model_dump_json(), encoding="utf-8")
        unseen.rename(self._hands / name)
        return name


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
