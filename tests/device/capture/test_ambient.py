import numpy as np
import pytest

from device.capture.advice import advice
from device.capture.ambient import Spoiled, illumination, middle
from device.capture.light import DIM, WHOLE
from device.capture.tone import to_grey, to_light
from device.outputs.events import Signal
from device.pipeline.retry import Reason


def seen(own, other):
    dim, lit = to_grey(DIM * own + other), to_grey(own + other)
    return illumination(dim, lit, WHOLE, middle(lit.shape))


def test_every_grey_level_comes_back_as_itself():
    greys = np.arange(256, dtype=np.uint8)
    assert np.array_equal(to_grey(to_light(greys)), greys)


@pytest.mark.parametrize(("grey", "room"), [(32, 0), (32, 1), (155, 0.5), (155, 1.3)])
def test_the_rings_light_is_told_from_the_rooms(skin, grey, room):
    hand = to_light(skin(grey=grey))
    light = seen(hand, hand * room)
    assert (light.spoiled, light.shows_something) == (None, True)
    assert (light.ring, light.room) == pytest.approx(
        (hand.mean(), room * hand.mean()), abs=0.03 * float(hand.mean())
    )


@pytest.mark.parametrize(("grey", "sun"), [(140, 3), (140, 50), (220, 0.6), (70, 4)])
def test_too_much_daylight_is_a_reason_of_its_own(skin, grey, sun):
    hand = to_light(skin(grey=grey))
    assert seen(hand, hand * sun).spoiled is Spoiled.DAYLIGHT


@pytest.mark.parametrize("grey", [70, 140, 210])
def test_a_screen_is_refused(skin, grey):
    assert seen(np.float32(0.004), to_light(skin(grey=grey))).spoiled is Spoiled.UNANSWERED


def test_the_dark_is_nothing(skin):
    assert not seen(to_light(skin(grey=2)), to_light(skin(grey=20))).shows_something


def test_every_reason_has_its_advice():
    signals = {why: advice(why) for why in (*Reason, *Spoiled)}
    assert signals[Reason.TOO_FAR] is Signal.CLOSER
    assert signals[Reason.TOO_CLOSE] is Signal.FURTHER
    assert signals[Reason.BLURRED] is Signal.HOLD_STILL
    assert not {Signal.GRANTED, Signal.READY} & set(signals.values())
