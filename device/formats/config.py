"""The door's one config file."""

import tomllib
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from device.capture.settings import CameraSettings, PresentationSettings
from device.formats.places import CONTROL_SOCKET, config_text
from device.formats.record import Record, explain
from device.outputs.keypad.settings import KeypadSettings
from device.outputs.settings import LockSettings, OsdpSettings, PinSettings

LARGEST = 1 << 16  # bytes


class ConfigError(Exception):
    """The message names the file and the key."""


class ControlSettings(Record):
    socket: Path = CONTROL_SOCKET
    group: str | None = None  # whose members may use the socket, besides the daemon's user and root


class ClockSettings(Record):
    trust_system: bool = False  # for a system whose time is kept by other than systemd-timesyncd


class LogSettings(Record):
    most_events: int = Field(default=100_000, ge=1000, le=1_000_000)  # each takes under 1 kB


class Config(Record):
    output: Literal["relay", "osdp"]  # no default: a guess could drive the wrong wires
    observe_only: bool = False
    accept_prints: bool = False  # turns the check for relief off, as a one-piece ring needs
    state: Path = Path("/var/lib/palmgate")
    control: ControlSettings = ControlSettings()
    clock: ClockSettings = ClockSettings()
    log: LogSettings = LogSettings()
    camera: CameraSettings = CameraSettings()
    presentation: PresentationSettings = PresentationSettings()
    pins: PinSettings = PinSettings()
    lock: LockSettings = LockSettings()
    osdp: OsdpSettings = OsdpSettings()
    keypad: KeypadSettings = KeypadSettings()

    @model_validator(mode="after")
    def _keypad_needs_relay(self) -> Self:
        if self.keypad.port and self.output != "relay":
            raise ValueError('keypad.port needs output = "relay": wire the keypad to the panel')
        return self


def read_config(path: Path) -> Config:
    """`state` and `control.socket` are relative to the file's folder."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST + 1)
        if len(data) > LARGEST:
            raise ConfigError(f"{path}: a config has at most {LARGEST >> 10} KiB")
        config = Config.model_validate(tomllib.loads(config_text(data)))
    except ValidationError as error:
        raise ConfigError(f"{path}: {explain(error)}") from error
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not TOML: {error}") from error
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    folder = path.absolute().parent
    control = config.control.model_copy(update={"socket": folder / config.control.socket})
    return config.model_copy(update={"state": folder / config.state, "control": control})
