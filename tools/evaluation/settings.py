"""What a user can choose in an evaluation."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from tools.evaluation.protocols import Protocol


class MethodName(StrEnum):
    PALMGATE = "palmgate"
    MOKNI_LINES = "mokni-lines"
    MOKNI_FRACTAL = "mokni-fractal"
    MOKNI_FUSED = "mokni-fused"
    ATTALLAH = "attallah"


@dataclass(frozen=True)
class Settings:
    folder: Path
    cropped: bool = False
    pattern: str | None = None
    method: MethodName = MethodName.PALMGATE
    as_published: bool = False
    protocol: Protocol | None = None  # None: whichever the folder allows
    enroll: int | None = None
    all_probes: bool = False
    open_set: bool = True
    seed: int = 0
