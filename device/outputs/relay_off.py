"""Drive the relay and the ring light low. The service runs this whenever the daemon has ended.

A Pi keeps driving the pins of a killed process. This must be quick and must work when the daemon
cannot start, so it loads no pipeline and reads nothing of the config but its pins.
"""

import contextlib
import json
import sys
import tomllib
from pathlib import Path

from device.outputs.lgpio_pins import LgpioPins
from device.outputs.pins import PinError, Pins
from device.outputs.settings import PinSettings


def switch_off(pins: Pins, settings: PinSettings) -> None:
    """The alarm is left as it is: stopping the daemon must not silence it."""
    with contextlib.closing(pins):
        for pin in (settings.relay, *settings.ring, settings.green, settings.buzzer):
            pins.claim_output(pin)


def main(config: Path) -> int:
    try:
        data = config.read_bytes()
        text = data.decode(json.detect_encoding(data), errors="replace")
        table = tomllib.loads(text).get("pins", {})
        settings = PinSettings.model_validate(table)
        switch_off(LgpioPins(settings.chip), settings)
    except (OSError, ValueError, PinError) as error:
        print(f"cannot switch off the relay of {config}: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
