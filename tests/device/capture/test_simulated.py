import json
import shutil

import cv2
import numpy as np
import pytest

from device.capture.light import NONE, WHOLE
from device.capture.sensor import EMPTY_ROOM
from device.capture.tone import to_grey, to_light
from device.outputs.settings import QUARTERS
from tests.support.scenes import lasting

SHAPE = (200, 120)


def even(light):
    return np.full(SHAPE, light, np.float32)


@pytest.fixture
def wall(make):
    return make.of(dict.fromkeys(QUARTERS, even(0.1)), even(0))


def test_frames_follow_a_clock_and_come_a_frame_after_their_last_row(reader):
    reader.camera.open()
    reader.clock.sleep(0.003)
    first = reader.camera.capture()
    assert first.time == pytest.approx(0.025)
    assert reader.clock.monotonic() - first.time == pytest.approx(0.002 + 0.0173 + 0.025)
    assert reader.camera.capture(after=first.time).time == pytest.approx(0.05)


def test_the_quarters_and_the_room_add_up_as_light(reader, make):
    parts = {"top": 0.02, "right": 0.04, "bottom": 0.08, "left": 0.16}
    scene = make.of({name: even(light) for name, light in parts.items()}, even(0.1))
    reader.begin([lasting(scene, 9)], flicker=0)
    for lit in (NONE, {"top"}, {"right", "left"}, WHOLE):
        reader.light.set(frozenset(lit))
        frame = reader.camera.capture().pixels
        assert to_light(frame).mean() == pytest.approx(0.1 + sum(map(parts.get, lit)), rel=0.02)
        assert frame.std() == pytest.approx(1, abs=0.1)


def test_scenes_are_given_at_one_exposure_and_seen_at_the_configs(make_reader, wall):
    reader = make_reader(exposure_us=1000)
    reader.begin([lasting(wall, 9)])
    reader.light.set(WHOLE)
    assert to_light(reader.camera.capture().pixels).mean() == pytest.approx(0.2, rel=0.02)


def test_a_light_that_is_switched_during_the_readout_tears_the_frame(reader, wall):
    start = reader.begin([lasting(wall, 9)]).time + 0.1
    reader.clock.sleep(start + 0.001 + 0.0173 / 4 - reader.clock.monotonic())
    reader.light.set(WHOLE)
    rows = reader.camera.capture(after=start - 0.01).pixels.mean(axis=1)
    assert np.flatnonzero(rows > 100)[0] == pytest.approx(SHAPE[0] / 4, abs=1)


@pytest.mark.parametrize(("mains_hz", "alike"), [(50, [False, True]), (60, [True, True])])
def test_room_light_makes_bands_that_repeat_every_other_frame(reader, make, mains_hz, alike):
    scene = make.of(dict.fromkeys(QUARTERS, even(0)), even(0.2))
    first = reader.begin([lasting(scene, 9)], mains_hz=mains_hz)
    rows = first.pixels.mean(axis=1)
    later = [reader.camera.capture(first.time + step).pixels.mean(axis=1) for step in (0, 0.025)]
    assert np.ptp(rows) > 30
    assert [np.abs(one - rows).max() < 2 for one in later] == alike


def test_a_scene_drifts_by_pixels_a_second(reader, make):
    spot = even(0)
    spot[98:103, 58:63] = 0.5
    scene = make.of(dict.fromkeys(QUARTERS, even(0)), spot)
    reader.begin([lasting(scene, 9, (12, -5))], flicker=0)
    frame = reader.camera.capture(after=reader.camera.began + 2)
    moments = cv2.moments(np.float32(frame.pixels > 60))
    assert moments["m10"] / moments["m00"] == pytest.approx(60 + 24, abs=1)
    assert moments["m01"] / moments["m00"] == pytest.approx(100 - 10, abs=1)


def test_scenes_begin_as_the_file_leaves_follow_each_other_and_end_in_an_empty_room(reader, make):
    dark = dict.fromkeys(QUARTERS, even(0))
    scenes = [lasting(make.of(dark, even(light)), 0.5) for light in (0.1, 0.4)]
    reader.begin(scenes, flicker=0)
    assert not reader.stage.waiting()
    after = (reader.camera.began + seconds for seconds in (0.45, 0.5, 0.95, 1.0))
    seen = [reader.camera.capture(time).pixels.mean() for time in after]
    first, second = to_grey(np.float32([0.1, 0.4]))
    assert seen == pytest.approx([first, second, second, EMPTY_ROOM], abs=0.5)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_written_file_may_name_images_in_the_simulations_folder(reader, wall, encoding):
    shutil.copy(wall["lit"]["top"], reader.stage.folder / "wäll.pgm")
    scenes = {"scenes": [{"seconds": 9, "lit": dict.fromkeys(QUARTERS, "wäll.pgm")}]}
    (reader.stage.folder / "hands" / "a.json").write_text(json.dumps(scenes), encoding)
    assert reader.begin().pixels.shape == SHAPE


def test_a_bad_scene_is_named_and_passed_over(reader, wall, picture, caplog):
    hands = reader.stage.folder / "hands"
    bad = {
        "seconds": {"lit": wall["lit"]},
        "missing.png": lasting(wall, 1) | {"unlit": "missing.png"},
        "differ in size": lasting(wall, 1) | {"unlit": str(picture())},
    }
    for number, scene in enumerate(bad.values()):
        (hands / f"!{number}.json").write_text(json.dumps({"scenes": [scene]}))
    assert reader.begin([lasting(wall, 9)]).pixels.shape == SHAPE
    assert all(words in line for words, line in zip(bad, caplog.messages, strict=True))


def test_plays_its_list_then_what_is_dropped_in_and_skips_what_is_no_image(
    make_reader, picture, skin, tmp_path, caplog
):
    reader = make_reader([picture(1)])
    hands = tmp_path / "stage" / "hands"
    (hands / "a notes.txt").write_text("not an image")
    (hands / "b empty.png").touch()
    (hands / "c").mkdir()
    (hands / "c" / ".DS_Store").touch()
    shutil.copy(picture(2), hands / "c")
    shown = [one for one in reader.watch(3) if isinstance(one, np.ndarray)]
    for photograph, seed in zip(shown, (1, 2), strict=True):
        assert np.abs(photograph.astype(int) - skin(seed)).mean() < 2
    assert "notes.txt" in caplog.text
    assert len(list((tmp_path / "stage" / "shown").iterdir())) == 3
    assert make_reader().camera.stage.waiting() == []  # a restart shows nothing again
