"""The record that this reader's self-test told a palm from a sheet of paper."""

from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from device.formats.config import Config
from device.formats.files import replace_file, sync_folder
from device.formats.record import Record


class Proof(Record):
    format: Literal[1]
    quarters: dict[str, int]  # their pins: a ring that is rewired must be tested again
    simulated: bool


def proved(config: Config, *, simulated: bool = False) -> bool:
    """Whether the test passed with this wiring. A pass in the simulator proves no real reader."""
    try:
        proof = Proof.model_validate_json(_path(config).read_bytes())
    except (OSError, ValidationError):
        return False
    return proof.quarters == config.pins.quarters != {} and (simulated or not proof.simulated)


def record_proof(config: Config, *, simulated: bool = False) -> None:
    proof = Proof(format=1, quarters=config.pins.quarters, simulated=simulated)
    replace_file(_path(config), proof.model_dump_json().encode())


def forget_proof(config: Config) -> None:
    _path(config).unlink(missing_ok=True)
    sync_folder(config.state)


def _path(config: Config) -> Path:
    return config.state / "selftest.json"
