"""Tells the installer whether this version could serve with a door's ring light.

    python -m device.cli.ring CONFIG STATE_FOLDER       prints ready, one-piece or untested

It touches no hardware, so it can run while another version serves.
"""

import sys
from pathlib import Path

from device.daemon.state.proof import proved
from device.formats.config import Config, ConfigError, read_config


def ring_state(config: Config) -> str:
    if config.accept_prints or proved(config):
        return "ready"
    return "untested" if config.pins.quarters else "one-piece"


def main(config: Path, state: Path) -> None:
    try:
        print(ring_state(read_config(config).model_copy(update={"state": state})))
    except ConfigError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
