"""The folder through which people and tests put things before a simulated camera.

An image, or a folder of images, moved into `hands/` is shown once and then lies in `shown/`.
"""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import Field

from device.outputs.settings import Table

Fault = Literal["hang", "vanish", "repeat"]


class Act(Table):
    """One presentation. Its frames go through the images in turn."""

    images: list[Path] = Field(min_length=1)
    screen: bool = False  # the images glow on a screen, and take no notice of the ring
    daylight: float = Field(default=0.0, ge=0)  # as a multiple of the ring's light
    stay: float = Field(default=0.0, ge=0)  # seconds that the hand stays after its first frame

    @classmethod
    def read(cls, path: Path) -> "Act":
        if path.suffix == ".json":
            return cls.model_validate_json(path.read_bytes())
        return cls(images=_visible(path) if path.is_dir() else [path])


class Stage:
    def __init__(self, folder: Path) -> None:
        self._hands, self._shown = folder / "hands", folder / "shown"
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
        act = Act(images=paths, screen=screen, daylight=daylight, stay=stay)
        name = f"{time.monotonic_ns():020d}.json"
        unseen = self._hands / f".{name}"
        unseen.write_text(act.model_dump_json(), encoding="utf-8")
        unseen.rename(self._hands / name)
        return name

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


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
