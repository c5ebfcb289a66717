import contextlib

import numpy as np
import pytest

from device.capture.ambient import Spoiled
from device.capture.camera import CameraError
from device.capture.photographs import PalmFlash
from device.capture.scanner import Absent
from device.capture.shows import read_frame
from device.capture.tone import to_light
from device.models.drawn import DRAWN
from device.outputs.settings import QUARTERS
from tests.support.scenes import lasting

GONE = Absent.NO_HAND


def kinds(found):
    return ["palm" if isinstance(one, np.ndarray) else one for one in found]


def lamplit(make, light):
    """Something too far off for the ring to reach."""
    return make.of(dict.fromkeys(QUARTERS, 0 * light), light)


def test_an_empty_doorway_is_lit_once_and_looked_at_twenty_times_a_second(reader):
    assert reader.watch(1) == [GONE]
    since = reader.clock.monotonic()
    assert {reader.scanner.poll() for _ in range(100)} == {None}
    assert reader.clock.monotonic() - since == pytest.approx(5, abs=0.1)
    assert reader.flashes() == 1


@pytest.mark.parametrize("mains_hz", [50, 60])
def test_neither_flicker_nor_dusk_is_a_reason_to_flash(reader, make, skin, mains_hz):
    room = to_light(skin(grey=50))
    dusk = [lasting(lamplit(make, room * 0.9**step), 1) for step in range(15)]
    reader.stage.play(dusk, mains_hz=mains_hz)
    reader.watch(1.5)
    before = reader.flashes()
    assert (reader.watch(13), reader.flashes()) == ([], before)


def test_a_palm_that_stays_is_lit_once_though_it_drifts(reader, make, skin):
    large = np.block([[skin(1), skin(2)], [skin(3), skin(4)]])
    reader.stage.play([lasting(make.hand(large, room=0.5), 4, (6, 4))])
    assert kinds(reader.watch(5)) == [GONE, "palm", GONE]
    assert reader.flashes() == 2


def test_another_palm_in_the_same_place_is_lit_too(reader, make, skin):
    reader.stage.play([lasting(make.hand(skin(seed)), 0.7) for seed in range(3)])
    assert kinds(reader.watch(3)).count("palm") == 3


def test_whole_hands_that_follow_each_other_are_each_found(make_reader, make):
    reader, hand = make_reader(cropped=False), read_frame(DRAWN[0])
    turns = hand, hand[::-1].copy(), hand
    reader.stage.play([lasting(make.hand(one), 1.5) for one in turns])
    assert kinds(reader.watch(6)).count("palm") == 3


def test_the_same_hand_twice_leaves_in_between(reader, picture):
    for _ in range(2):
        reader.stage.present([picture()])
    assert kinds(reader.watch(2)) == [GONE, "palm", GONE, "palm", GONE]


@pytest.mark.parametrize(
    ("how", "why"), [({"screen": True}, Spoiled.UNANSWERED), ({"daylight": 5}, Spoiled.DAYLIGHT)]
)
def test_screens_and_sun_yield_no_photograph(reader, picture, how, why):
    reader.stage.present([picture()], **how)
    reader.stage.present([picture()])
    assert kinds(reader.watch(2)) == [GONE, why, GONE, "palm", GONE]


@pytest.mark.parametrize(
    ("fault", "message"), [("hang", "no frame"), ("vanish", "no camera"), ("repeat", "repeats")]
)
def test_a_fault_in_mid_flash_is_named_and_survived(reader, picture, fault, message):
    reader.stage.present([picture()])
    while not isinstance(flash := reader.scanner.poll(), PalmFlash):
        pass
    reader.stage.break_camera(fault)
    with pytest.raises(CameraError, match=message):
        flash.finish()
    assert not reader.light.history[-1].lit
    for _ in range(30):
        with pytest.raises(CameraError, match=message):
            reader.scanner.poll()
        reader.clock.sleep(0.2)

    reader.stage.break_camera(None)
    reader.clock.sleep(1)
    with contextlib.suppress(CameraError):
        reader.scanner.poll()
    reader.stage.present([picture()])
    assert kinds(reader.watch(2)).count("palm") == 1


def test_a_large_frame_comes_at_the_pipelines_size(make_reader):
    reader = make_reader(width=2048, height=1152)
    reader.scanner.poll()
    assert reader.scanner._polled.pixels.shape == (576, 1024)
