import contextlib
import shutil

import cv2
import numpy as np
import pytest

from device.capture.ambient import Spoiled
from device.capture.camera import CameraError
from device.capture.light import Level
from device.capture.scanner import MOST_BURSTS, Presence
from device.capture.settings import PresentationSettings
from device.capture.simulated import RING
from device.capture.tone import to_light
from device.outputs.settings import PinSettings

FRAMES = PresentationSettings().frames


def difference(frame, image):
    return np.abs(frame.astype(int) - image).mean()


def flashes(reader):
    return sum(t.high for t in reader.pins.header.transitions(PinSettings().ring_lit))


def script(reader, scene):
    """Replace the staged hands: `scene(seconds)` gives what reflects, and what glows."""

    def light(level):
        reflects, glows = scene(reader.clock.monotonic())
        return (np.zeros((96, 128)) + reflects * RING[level] + glows).astype(np.float32)

    reader.camera._scene = light


def test_a_presentation_is_one_bounded_burst_of_its_images(reader, picture, skin):
    reader.stage.present([picture(0), picture(1)], daylight=0.3, stay=4)
    (burst,) = reader.bursts(6)
    assert len(burst) == FRAMES
    for index, frame in enumerate(burst):
        assert 0.3 < difference(frame, skin(index % 2)) < 2  # noisy, but the image
    assert reader.camera.finished


def test_the_same_hand_twice_is_two_presentations(reader, picture):
    names = [reader.stage.present([picture()]) for _ in range(2)]
    assert len(reader.bursts(4)) == 2
    assert all(map(reader.stage.shown, names))


def test_an_empty_doorway_is_not_lit_and_is_looked_at_ten_times_a_second(reader):
    reader.bursts(1)
    before, since = flashes(reader), reader.clock.monotonic()
    assert {reader.scanner.poll() for _ in range(100)} == {Presence.EMPTY}
    assert reader.clock.monotonic() - since == pytest.approx(10, abs=0.1)
    assert (flashes(reader), reader.light.level) == (before, Level.DIM)


def test_dusk_is_no_presentation(reader):
    script(reader, lambda now: (0, 0.3 * max(0, 1 - now / 60) ** 2))
    assert reader.bursts(60) == []
    assert flashes(reader) == 1  # the first look


def test_a_lamp_switched_on_does_not_block_the_next_hand(reader, skin):
    hand = to_light(skin())
    script(reader, lambda now: (hand, 0.01) if now > 4 else (0, 0.2 * (now > 1)))
    lamp, palm = reader.bursts(6)
    assert set(lamp) == {Spoiled.UNANSWERED}
    assert difference(palm[0], skin()) < 2


def test_a_hand_that_moves_out_of_the_sun_is_read_without_leaving(reader, skin):
    hand = to_light(skin())
    script(reader, lambda now: (hand * (now > 1), hand * 5 * (1 < now < 3)))
    sunlit, palm = reader.bursts(5)
    assert set(sunlit) == {Spoiled.DAYLIGHT}
    assert difference(palm[0], skin()) < 2


def test_waits_for_a_moving_hand_to_stop(reader, skin):
    def sliding(now):
        hand = to_light(skin())
        hand[:, max(0, round(min(now - 1, 0.7) * 150)) :] = 0
        return hand, 0.002

    script(reader, sliding)
    seen = []
    while Presence.STEADY not in seen:
        seen.append(reader.scanner.poll())
    assert Presence.MOVING in seen
    assert 1.7 < reader.clock.monotonic() < 2.1


def test_a_hand_that_never_stops_trembling_is_read_once(reader, skin):
    hand = to_light(skin())
    hand[:, :40] = 0
    script(reader, lambda now: (np.roll(hand, int(now * 97) % 30, axis=1) * (now > 1), 0.002))
    assert len(reader.bursts(10)) == 1


def test_something_left_in_view_does_not_block_the_door_for_ever(reader, skin):
    script(reader, lambda now: (to_light(skin(grey=140 if now > 20 else 60)), 0.002))
    _, palm = reader.bursts(23)
    assert difference(palm[0], skin()) < 2


def test_the_burst_ends_when_the_hand_goes(reader, skin):
    script(reader, lambda now: (to_light(skin()) * (1 < now < 1.35), 0.002))
    (burst,) = reader.bursts(3)
    assert 1 <= len(burst) < FRAMES


def test_a_late_burst_does_not_show_a_hand_that_has_left(reader, skin):
    script(reader, lambda now: (to_light(skin()) * (1 < now < 3), 0.002))
    while reader.scanner.poll() is not Presence.STEADY:
        pass
    reader.clock.sleep(5)
    assert list(reader.scanner.burst()) == []


def test_a_slow_caller_gets_fewer_frames_and_a_dim_ring(reader, picture):
    reader.stage.present([picture()], stay=60)
    while reader.scanner.poll() is not Presence.STEADY:
        pass
    levels = []
    for _ in reader.scanner.burst():
        levels.append(reader.light.level)
        reader.clock.sleep(1.5)
    assert levels == [Level.DIM] * 2
    assert list(reader.scanner.burst()) == []


def test_advice_earns_more_bursts_but_not_without_end(reader, picture):
    reader.stage.present([picture()], stay=60)
    assert len(reader.bursts(40, after=reader.scanner.again)) == MOST_BURSTS


@pytest.mark.parametrize(
    ("how", "why"), [({"screen": True}, Spoiled.UNANSWERED), ({"daylight": 5}, Spoiled.DAYLIGHT)]
)
def test_screens_and_sun_yield_no_frame(reader, picture, how, why):
    reader.stage.present([picture()], **how)
    reader.stage.present([picture()])
    spoiled, good = reader.bursts(5)
    assert set(spoiled) == {why}
    assert isinstance(good[0], np.ndarray)


@pytest.mark.parametrize(
    ("fault", "message"), [("hang", "no frame"), ("vanish", "no camera"), ("repeat", "repeats")]
)
def test_a_fault_in_mid_burst_is_named_and_survived(reader, picture, fault, message):
    reader.stage.present([picture()])
    while reader.scanner.poll() is not Presence.STEADY:
        pass
    burst = reader.scanner.burst()
    next(burst)
    reader.stage.break_camera(fault)
    with pytest.raises(CameraError, match=message):
        next(burst)
    assert reader.light.level is Level.DIM
    for _ in range(30):
        with pytest.raises(CameraError, match=message):
            reader.scanner.poll()

    reader.stage.break_camera(None)
    for _ in range(12):
        with contextlib.suppress(CameraError):
            reader.scanner.poll()
    assert reader.bursts(1) == []
    reader.stage.present([picture()])
    assert len(reader.bursts()) == 1


def test_a_wholly_white_view_is_no_frozen_camera(reader):
    script(reader, lambda now: (0, 9))
    reader.camera._noisy = lambda frame: frame
    assert reader.bursts(1) == []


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
    played, dropped = reader.bursts(6)
    assert max(difference(played[0], skin(1)), difference(dropped[0], skin(2))) < 2
    assert "notes.txt" in caplog.text
    assert len(list((tmp_path / "stage" / "shown").iterdir())) == 3
    assert make_reader().bursts(2) == []  # a restart shows nothing again


@pytest.mark.parametrize("name", ["tongji-crops", "tongji-hands", "coep-hands", "11k-hands"])
def test_real_hands_come_through_and_on_a_screen_do_not(data, reader, name):
    images = sorted((data / name).rglob("*.*"))
    for image in images[:: len(images) // 2]:
        reader.stage.present([image])
        reader.stage.present([image], screen=True)
        hand, screen = reader.bursts(3.5)
        original = cv2.resize(cv2.imread(str(image), 0), hand[0].shape[::-1], None, 0, 0, 3)
        assert difference(hand[0], original) < 4
        assert all(isinstance(shot, Spoiled) for shot in screen)
