import itertools

import numpy as np
import pytest

from device.capture.flash import Flasher, halves, single_quarters
from device.capture.light import NONE, WHOLE, RingLight
from device.capture.tone import to_light
from device.outputs.pins import PinError
from device.outputs.settings import QUARTERS, PinSettings
from tests.support.scenes import lasting, most_flashes_in_a_second

PARTS = {"top": 0.02, "right": 0.04, "bottom": 0.08, "left": 0.16}


@pytest.fixture
def lit_wall(reader, make):
    quarters = {name: np.full((100, 60), light) for name, light in PARTS.items()}
    reader.begin([lasting(make.of(quarters, np.zeros((100, 60))), 60)])
    return reader


def assert_each_shows_only_its_own_light(frames):
    for frame in frames:
        rows = to_light(frame.pixels).mean(axis=1)
        assert rows == pytest.approx(sum(map(PARTS.get, frame.lit)), rel=0.03, abs=0.001)


@pytest.mark.parametrize("pattern", [halves, single_quarters])
def test_the_order_varies_and_opposite_lights_are_two_frames_apart(pattern):
    orders = {tuple(pattern()) for _ in range(300)}
    assert len(orders) == 8
    opposite = dict(zip(QUARTERS, QUARTERS[2:] + QUARTERS[:2], strict=True))
    for order in orders:
        assert [{opposite[name] for name in lit} for lit in order[:2]] == list(order[2:])


def test_a_flash_takes_six_frames_in_a_row_and_tears_none(lit_wall):
    frames = list(lit_wall.flasher.flash(lit_wall.camera.capture(), order := halves()))
    assert [frame.lit for frame in frames] == [NONE, NONE, *order]
    assert np.diff([frame.time for frame in frames]) == pytest.approx(0.025)
    assert_each_shows_only_its_own_light(frames)


def test_a_late_switching_costs_frames_in_pairs_and_tears_none(lit_wall, monkeypatch):
    switch, delays = lit_wall.light.set, iter([0, 0.012, 0, 0.06, 0])

    def late(lit, clock):
        clock.sleep(next(delays))
        return switch(lit, clock)

    monkeypatch.setattr(lit_wall.light, "set", late)
    frames = list(lit_wall.flasher.flash(lit_wall.camera.capture(), halves()))
    steps = np.diff([frame.time for frame in frames]) / 0.025
    assert steps == pytest.approx([1, 1, 3, 1, 5])
    assert_each_shows_only_its_own_light(frames)


@pytest.mark.parametrize("frames", [1, 4, 9])
def test_however_eagerly_it_is_asked_it_flashes_at_most_three_times_a_second(lit_wall, frames):
    for _ in range(12):
        lit_wall.flasher.take([WHOLE] * frames)
    assert 2 <= most_flashes_in_a_second(lit_wall.light) <= 3


class Unhurried:
    """A clock that is not simulated, so that the flasher uses its thread."""

    def monotonic(self):
        return 0.0

    def sleep(self, seconds):
        pass


def test_the_light_goes_out_though_nobody_takes_the_frames(lit_wall):
    flasher = Flasher(lit_wall.camera, lit_wall.light, Unhurried())
    flasher.flash(lit_wall.camera.capture(), order := halves())
    flasher.close()
    assert [one.lit for one in lit_wall.light.history][-5:] == [*order, NONE]
    assert not any(map(lit_wall.pins.header.level, range(18, 22)))


def test_a_pin_that_fails_in_the_lights_thread_is_reported(lit_wall):
    flasher = Flasher(lit_wall.camera, lit_wall.light, Unhurried())
    lit_wall.pins.close()
    with pytest.raises(PinError):
        flasher.take(halves())
    flasher.close()


def test_a_one_piece_ring_has_one_pin(reader):
    light = RingLight(reader.pins, PinSettings())
    for lit in (WHOLE, WHOLE, NONE):
        light.set(lit)
    assert [one.high for one in reader.pins.header.transitions(13)] == [False, True, False]


def test_a_simulation_finds_free_pins_for_the_quarters_whatever_the_config_uses():
    names = ("door_contact", "exit_button", "keypad", "tamper")
    for pins in itertools.combinations((16, 18, 19, 20, 21, 26), len(names)):
        settings = PinSettings(**dict(zip(names, pins, strict=True))).with_quarters()
        assert len(PinSettings(**settings.model_dump()).quarters) == 4


def test_a_ring_has_all_four_quarters_or_none():
    with pytest.raises(ValueError, match="ring_bottom is missing"):
        PinSettings(ring_top=18, ring_right=19)
