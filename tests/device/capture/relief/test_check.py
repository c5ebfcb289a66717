"""The relief check, on a drawn hand and on the one real capture under separate LEDs."""

from itertools import permutations

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.capture.relief.check import ReliefCheck, Surface
from device.capture.relief.frames import DIRECTIONS, SIZE, LitFrame, Patches, register
from device.capture.relief.slopes import coordinates, measure_slopes, pooled
from device.capture.relief.standin import with_relief
from device.capture.tone import to_grey, to_light
from device.models.drawn import DRAWN
from device.models.networks import load_locator
from device.models.relief import load_relief_check
from device.outputs.settings import QUARTERS
from device.pipeline.locate.crop import whole

HALVES = [frozenset({QUARTERS[turn - 1], QUARTERS[turn]}) for turn in range(4)]
FLASH = [frozenset(), frozenset(), *HALVES]


class Hand:
    def __init__(self, number):
        self.image = cv2.imread(str(DRAWN[number]), cv2.IMREAD_GRAYSCALE)
        self.crop, self.light = load_locator().locate(self.image), to_light(self.image)
        self.skin = with_relief(self.light, self.crop.corners)
        self.print = with_relief(self.light, self.crop.corners, flat=True)


@pytest.fixture(scope="module")
def hand():
    return Hand(0)


@pytest.fixture(scope="module")
def check():
    return load_relief_check()


def film(quarters, *, gain=1.0, room=0.0, drift=(0, 0), lights=FLASH, seed=0):
    """A frame every 25 ms, with noise, and with room light that flickers in bands."""
    random, whole_ring, frames = np.random.default_rng(seed), sum(quarters.values()), []
    rows = np.arange(len(whole_ring))[:, None] * 3e-5
    for index, lit in enumerate(lights):
        time = (index - 2) * 0.025
        light = sum((quarters[name] for name in lit), 0.01 * whole_ring)
        move = np.column_stack([np.eye(2), np.multiply(drift, time)])
        light, lamp = (cv2.warpAffine(one, move, light.shape[::-1]) for one in (light, whole_ring))
        light = light + room * lamp * (1 + 0.3 * np.sin(2 * np.pi * 100.05 * (time + rows)))
        grey = to_grey(gain * light) + random.standard_normal(light.shape, np.float32)
        frames.append(LitFrame(np.clip(grey.round(), 0, 255).astype(np.uint8), time, lit))
    return frames


@pytest.mark.parametrize(
    "conditions",
    [{}, {"drift": (70, -60)}, {"room": 1.0, "drift": (0, 90)}, {"gain": 0.045, "room": 0.5}],
    ids=["still", "drifting", "flickering room", "dark"],
)
def test_skin_passes_and_its_print_does_not(check, hand, conditions):
    assert check.judge(film(hand.skin, **conditions), hand.crop).surface is Surface.SKIN
    assert check.judge(film(hand.print, **conditions), hand.crop).surface is Surface.PAPER


@pytest.mark.parametrize("conditions", [{}, {"gain": 0.045, "room": 1.0, "drift": (60, 60)}])
def test_a_picture_that_is_the_same_under_every_light_is_paper(check, hand, conditions):
    frames = film(dict.fromkeys(QUARTERS, hand.light / 4), **conditions)
    assert check.judge(frames, hand.crop).surface is Surface.PAPER


def test_the_stand_in_adds_up_to_its_image(hand):
    assert np.allclose(sum(hand.skin.values()), hand.light, atol=1e-5)
    assert min(quarter.min() for quarter in hand.skin.values()) >= 0


def test_a_palm_crop_gets_a_relief_too(check, hand):
    frames = film(with_relief(to_light(hand.crop.pixels), None))
    assert check.judge(frames, whole(hand.crop.pixels)).surface is Surface.SKIN


def test_frames_must_answer_to_the_order_of_the_lights(check, hand):
    frames = film(hand.skin)
    passed = []
    for order in permutations(HALVES):
        claimed = zip(frames[2:], order, strict=True)
        replayed = frames[:2] + [LitFrame(one.pixels, one.time, lit) for one, lit in claimed]
        if check.judge(replayed, hand.crop).surface is Surface.SKIN:
            passed.append(list(order))
    assert passed == [HALVES]


def test_the_relief_must_be_on_the_skin_that_matched(check, hand):
    other = Hand(1)
    place = cv2.getAffineTransform(other.crop.corners[:3], hand.crop.corners[:3])
    swapped = cv2.warpAffine(other.light, place, hand.light.shape[::-1])
    relief = check.judge(film(with_relief(swapped, hand.crop.corners)), hand.crop)
    assert (relief.surface, relief.slopes) == (Surface.DOUBTFUL, None)


def test_a_print_on_a_real_hand_does_not_borrow_its_relief(check, hand):
    covered = np.zeros(hand.light.shape, np.uint8)
    middle = hand.crop.corners.mean(axis=0)
    cv2.fillConvexPoly(covered, (middle + 0.9 * (hand.crop.corners - middle)).astype(np.int32), 1)
    held = {name: np.where(covered, hand.print[name], hand.skin[name]) for name in QUARTERS}
    assert check.judge(film(held), hand.crop).surface is Surface.PAPER


@pytest.mark.parametrize("conditions", [{"gain": 0.02, "room": 40}, {"gain": 12}])
def test_a_screen_or_an_overexposed_palm_is_not_judged(check, hand, conditions):
    relief = check.judge(film(hand.skin, **conditions), hand.crop)
    assert (relief.surface, relief.slopes) == (Surface.DOUBTFUL, None)


def test_black_frames_are_doubtful(check, hand):
    frames = [LitFrame(0 * hand.image, index * 0.025, lit) for index, lit in enumerate(FLASH)]
    assert check.judge(frames, hand.crop).surface is Surface.DOUBTFUL


def test_a_network_that_gives_no_number_lets_nothing_through(hand):
    broken = ReliefCheck(lambda _: [np.array([np.nan], np.float32)])
    assert broken.judge(film(hand.skin), hand.crop).surface is Surface.PAPER


def test_pooling_flashes_lowers_the_noise(check, hand):
    flashes = [film(hand.print, gain=0.045, seed=seed) for seed in range(3)]
    slopes = [check.judge(frames, hand.crop).slopes for frames in flashes]
    assert pooled(slopes).strength < 0.7 * slopes[0].strength


def test_earlier_flashes_do_not_carry_a_flat_print(check, hand):
    earlier = [check.judge(film(hand.skin), hand.crop)] * 3
    assert check.judge(film(hand.print), hand.crop, earlier).surface is Surface.PAPER


@pytest.mark.parametrize(("own", "surface"), [(1, Surface.SKIN), (-1, Surface.DOUBTFUL)])
def test_pooling_settles_only_a_slight_doubt(check, hand, own, surface):
    frames, answers = film(hand.skin), iter([own, own, 10, 10])
    scripted = ReliefCheck(lambda _: [np.array([next(answers)], np.float32)])
    assert scripted.judge(frames, hand.crop, [check.judge(frames, hand.crop)]).surface is surface


def test_lights_from_two_sides_are_refused(check, hand):
    with pytest.raises(ValueError, match="three different sides"):
        check.judge(film(hand.skin, lights=HALVES[::2] * 2), hand.crop)


@given(seed=st.integers(0, 1000), turn=st.floats(0, 7), growth=st.floats(-0.2, 0.2))
def test_the_picture_cancels_and_a_plane_is_taken_off_at_any_angle(seed, turn, growth):
    random = np.random.default_rng(seed)
    picture = random.uniform(0.05, 0.3, (SIZE, SIZE))
    axes = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]], np.float32)
    ratio = growth * coordinates(SIZE) + random.uniform(-0.1, 0.1, (2, 1, 1))
    ways = [axes.T @ way for way in DIRECTIONS.values()]
    light = np.array([picture * (1 + np.tensordot(way, ratio, 1)) for way in ways], np.float32)
    lit = [frozenset([name]) for name in QUARTERS]
    slopes = measure_slopes(Patches(light, lit, 0 * light, picture > 0, axes))
    assert slopes.strength < 1e-4
    assert np.allclose(slopes.plane, growth * np.eye(2), atol=1e-3)


def test_a_real_hand_shows_relief_and_a_flat_print_of_it_does_not(check, data):
    """The capture is of a hand's back, so it has relief, but not a palm's."""

    def read(name):
        return cv2.imread(str(data / "lit-hand" / f"{name}.png"), cv2.IMREAD_GRAYSCALE)

    leds = {"right": "led2", "top": "led4", "left": "led6", "bottom": "led8"}
    frames = [LitFrame(read(led), 0, frozenset([name])) for name, led in leds.items()]
    frames.append(LitFrame(read("unlit"), 0, frozenset()))
    photograph = np.mean([to_light(frame.pixels) for frame in frames[:4]], axis=0)
    crop = load_locator().locate(to_grey(photograph))
    printed = check.judge(film(with_relief(4 * photograph, crop.corners, flat=True)), crop)
    assert printed.surface is Surface.PAPER
    assert measure_slopes(register(frames, crop)).strength > max(0.03, 5 * printed.strength)
