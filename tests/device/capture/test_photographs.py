from dataclasses import replace

import cv2
import numpy as np
import pytest

from device.capture.flash import halves, whole_ring
from device.capture.patch import Square
from device.capture.photographs import PalmFlash
from device.capture.tone import to_light
from device.outputs.settings import QUARTERS
from device.pipeline.locate.crop import whole
from tests.support.scenes import lasting

MIDDLE = np.s_[24:72, 40:88]


def flash_at(reader, scenes, pattern=halves, **room):
    reader.light.dim(True)
    coming = reader.flasher.flash(reader.begin(scenes, **room), pattern())
    return PalmFlash([next(coming) for _ in range(3)], coming, Square(63.5, 47.5, 80))


@pytest.mark.parametrize("pattern", [halves, whole_ring])
@pytest.mark.parametrize("mains_hz", [50, 60])
def test_the_rooms_light_cancels_though_it_flickers(reader, make, skin, mains_hz, pattern):
    scene = make.hand(skin(), room=1)
    flash = flash_at(reader, [lasting(scene, 9)], pattern, mains_hz=mains_hz)
    errors = [np.abs(one.astype(int) - skin()).mean() for one in flash.photographs()]
    assert flash.steady
    assert errors[1] < errors[0] < 3


def test_a_moving_hand_is_sharp(reader, make, skin):
    image = skin()
    flash = flash_at(reader, [lasting(make.hand(image, room=0.5), 9, (70, -50))], flicker=0)
    for photograph in flash.photographs():
        assert cv2.matchTemplate(photograph, image[MIDDLE], cv2.TM_CCOEFF_NORMED).max() > 0.85
    assert flash.steady


def test_a_picture_that_is_projected_onto_a_hand_does_not_show(reader, make, skin):
    scene = make.of(dict.fromkeys(QUARTERS, to_light(skin(1)) / 4), to_light(skin(2)))
    for photograph in flash_at(reader, [lasting(scene, 9)], flicker=0).photographs():
        assert abs(np.corrcoef(photograph.ravel(), skin(2).ravel())[0, 1]) < 0.1


def test_a_swap_at_any_moment_of_the_flash_is_noticed(make_reader, make, skin):
    one, other = make.flat(skin(1)), make.hand(skin(2))
    undisturbed = flash_at(reader := make_reader(), [lasting(one, 9)])
    start = undisturbed.frames[0].time - reader.camera.began
    # From the middle of the first frame to the middle of the last.
    for moment in np.arange(0.01, 0.135, 0.004):
        flash = flash_at(make_reader(), [lasting(one, start + moment), lasting(other, 9)])
        flash.finish()
        assert not flash.steady, moment


def test_the_quick_crops_are_those_of_the_photographs(make_reader, make, skin):
    scenes = [lasting(make.hand(skin()), 9)]
    flash = flash_at(make_reader(), scenes)
    flash.crop = replace(
        whole(skin()), corners=np.float32([(96, 16), (96, 80), (32, 80), (32, 16)])
    )
    expected = whole(np.rot90(skin()[16:80, 32:96]).copy()).pixels
    for crop in flash.crops():
        assert np.corrcoef(crop.pixels.ravel(), expected.ravel())[0, 1] > 0.85
