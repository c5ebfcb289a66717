"""Which signal helps someone whose hand could not be read."""

from device.capture.ambient import Spoiled
from device.outputs.events import Signal
from device.pipeline.retry import Reason

_ADVICE: dict[Reason | Spoiled, Signal] = {
    Reason.NO_HAND: Signal.FURTHER,  # something is there; most often, too near to look like a hand
    Reason.NOT_A_PALM: Signal.REFUSED,  # no movement helps: the person has to start again
    Reason.BACK: Signal.TURN_OVER,
    Reason.TOO_FAR: Signal.CLOSER,
    Reason.TOO_CLOSE: Signal.FURTHER,
    Reason.OFF_CENTRE: Signal.FURTHER,  # from further off, more of the hand is in view
    Reason.TILTED: Signal.HOLD_STILL,
    Reason.TOO_DARK: Signal.CLOSER,
    Reason.GLARE: Signal.FURTHER,
    Reason.BLURRED: Signal.HOLD_STILL,
    Spoiled.DAYLIGHT: Signal.CLOSER,  # our light gains on the sun, and the hand shades itself
    Spoiled.UNANSWERED: Signal.REFUSED,
    Spoiled.UNSTEADY: Signal.HOLD_STILL,
    Spoiled.DOUBTFUL: Signal.CLOSER,  # from nearer, the quarters show more of the relief
}


def advice(why: Reason | Spoiled) -> Signal:
    return _ADVICE[why]
