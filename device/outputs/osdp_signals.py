"""The panel's commands to the light and the buzzer. OSDP counts time in tenths of a second."""

import math

from osdp import BuzzerControlCode, TemporaryLEDControlCode, commands

from device.outputs.indicator import Blink, Colour, Indicator


def show_led(indicator: Indicator, command: commands.LED) -> None:
    if command.permanent:
        indicator.panel_light(_blink(command.permanent, math.inf), lasting=True)
    if passing := command.temporary:
        cancelled = passing.control_code == TemporaryLEDControlCode.Cancel
        blink = None if cancelled else _blink(passing, passing.timer_count / 10)
        indicator.panel_light(blink, lasting=False)


def sound_buzzer(indicator: Indicator, command: commands.Buzzer) -> None:
    if command.control_code != BuzzerControlCode.DefaultTone:
        indicator.panel_sound(None)
        return
    on, off = command.on_count / 10, command.off_count / 10
    seconds = command.rep_count * (on + off) if command.rep_count else math.inf
    indicator.panel_sound(Blink(True, False, on, off, seconds))


def _blink(
    led: commands.PermanentLEDParams | commands.TemporaryLEDParams, seconds: float
) -> Blink[Colour]:
    on, off = (
        Colour.__members__.get(colour.name.upper(), Colour.OFF)
        for colour in (led.on_color, led.off_color)
    )
    return Blink(on, off, led.on_count / 10, led.off_count / 10, seconds)
