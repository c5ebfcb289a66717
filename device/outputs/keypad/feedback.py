"""The keypad's light and buzzer, as OSDP commands. Times are in tenths of a second.

Many keypads have only red, green and amber.
"""

from osdp import LEDColor, commands

from device.outputs.events import Signal


def _light(colour: LEDColor, on: int, off: int, tenths: int) -> commands.LED:
    passing = commands.TemporaryLEDParams(
        on_color=colour, on_count=on, off_count=off, timer_count=tenths
    )
    return commands.LED(temporary=passing)


def _beeps(count: int, each: int) -> commands.Buzzer:
    return commands.Buzzer(on_count=each, off_count=each, rep_count=count)


ANSWERS: dict[Signal, tuple[commands.Command, ...]] = {
    Signal.GRANTED: (_light(LEDColor.Green, 1, 0, 20), _beeps(1, 5)),
    Signal.REFUSED: (_light(LEDColor.Red, 3, 2, 15), _beeps(3, 2)),
    Signal.SECOND_FACTOR: (_light(LEDColor.Amber, 7, 3, 50), _beeps(2, 1)),
}
ONCE_MORE = (_light(LEDColor.Amber, 1, 1, 10), _beeps(5, 1))  # the entry was dropped


def resting_light(*, unlocked: bool, slowed: bool) -> commands.LED:
    colour = LEDColor.Green if unlocked else LEDColor.Amber if slowed else LEDColor.Red
    return commands.LED(permanent=commands.PermanentLEDParams(on_color=colour, on_count=1))
