"""Pins with no Pi. They live in a folder, so that another process can watch and work them."""

import json
import os
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from device.outputs.pins import PinError


@dataclass(frozen=True)
class Transition:
    time: float  # time.monotonic(), which all processes share
    pid: int
    pin: int
    high: bool


class Header:
    """The far side of the pins. As on a Pi, an output keeps its level when its process dies."""

    def __init__(self, folder: Path) -> None:
        self._record = folder / "pins.jsonl"
        self._contacts = folder / "closed-contacts"
        self._contacts.mkdir(parents=True, exist_ok=True)
        self._record.touch()

    def set_contact(self, pin: int, closed: bool) -> None:
        if closed:
            (self._contacts / str(pin)).touch()
        else:
            (self._contacts / str(pin)).unlink(missing_ok=True)

    def is_closed(self, pin: int) -> bool:
        return (self._contacts / str(pin)).exists()

    def transitions(self, pin: int) -> list[Transition]:
        """Every level that the pin was driven to, oldest first. Claiming it counts as one."""
        whole_lines = self._record.read_text().split("\n")[:-1]
        every = (Transition(**json.loads(line)) for line in whole_lines)
        return [transition for transition in every if transition.pin == pin]

    def level(self, pin: int) -> bool:
        return any(transition.high for transition in self.transitions(pin)[-1:])

    def drive(self, pin: int, high: bool) -> None:
        line = json.dumps(asdict(Transition(time.monotonic(), os.getpid(), pin, high)))
        with self._record.open("a") as record:
            record.write(line + "\n")


class SimulatedPins:
    def __init__(self, folder: Path) -> None:
        self.header = Header(folder)
        self._outputs: dict[int, bool] = {}
        self._inputs: set[int] = set()

    def claim_output(self, pin: int) -> None:
        self._outputs[pin] = False
        self.header.drive(pin, False)

    def claim_input(self, pin: int) -> None:
        self._inputs.add(pin)

    def write(self, pin: int, high: bool) -> None:
        if pin not in self._outputs:
            raise PinError(f"GPIO {pin} is not claimed as an output")
        if self._outputs[pin] != high:
            self._outputs[pin] = high
            self.header.drive(pin, high)

    def read(self, pin: int) -> bool:
        if pin in self._inputs:
            return not self.header.is_closed(pin)
        if pin not in self._outputs:
            raise PinError(f"GPIO {pin} is not claimed")
        return self._outputs[pin]

    def close(self) -> None:
        for pin in self._outputs:
            self.write(pin, False)
        self._outputs.clear()
        self._inputs.clear()
