import numpy as np
import pytest

from device.capture.advice import advice
from device.capture.ambient import Spoiled, own_light
from device.capture.tone import to_grey, to_light
from device.outputs.events import Signal
from device.pipeline.retry import Reason


def seen(own, other):
    return own_light(to_grey(own + other), to_grey(other))


def test_every_grey_level_comes_back_as_itself():
    greys = np.arange(256, dtype=np.uint8)
    assert np.array_equal(to_grey(to_light(greys)), greys)


@pytest.mark.parametrize("grey", [60, 110, 140])
def test_patterned_light_from_a_window_cancels(skin, grey):
    hand = to_light(skin(grey=grey))
    blinds = 0.4 * (np.arange(128) // 8 % 2)
    frame = seen(hand, (hand * blinds).astype(np.float32))
    assert np.abs(frame.astype(int) - skin(grey=grey)).max() <= 2


def test_sky_behind_the_hand_does_not_spoil_it(skin):
    hand, sky = to_light(skin()), np.ones((96, 128), np.float32)
    hand[:, :60], sky[:, 60:] = 0, 0
    assert np.array_equal(seen(hand, sky)[:, 60:], skin()[:, 60:])


@pytest.mark.parametrize(("grey", "sun"), [(140, 3), (140, 50), (220, 0.6), (70, 4)])
def test_too_much_daylight_is_a_reason_of_its_own(skin, grey, sun):
    hand = to_light(skin(grey=grey))
    assert seen(hand, hand * sun) is Spoiled.DAYLIGHT


@pytest.mark.parametrize("grey", [70, 140, 210])
def test_a_screen_is_refused(skin, grey):
    assert seen(np.float32(0.004), to_light(skin(grey=grey))) is Spoiled.UNANSWERED


def test_a_matt_screen_that_does_answer_shows_nothing_of_its_picture(skin):
    frame = seen(np.float32(0.2), to_light(skin(grey=110)))
    assert frame.std() < 1 < skin(grey=110).std() / 10


def test_the_dark_is_nothing(skin):
    assert seen(to_light(skin(grey=15)), to_light(skin(grey=20))) is None


def test_every_reason_has_its_advice():
    signals = {why: advice(why) for why in (*Reason, *Spoiled)}
    assert signals[Reason.TOO_FAR] is Signal.CLOSER
    assert signals[Reason.TOO_CLOSE] is Signal.FURTHER
    assert signals[Reason.BLURRED] is Signal.HOLD_STILL
    assert not {Signal.GRANTED, Signal.READY} & set(signals.values())
