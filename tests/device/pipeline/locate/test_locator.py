from dataclasses import replace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from device.models.networks import load_locator
from device.pipeline.frame import to_frame
from device.pipeline.locate.crop import SIZE
from device.pipeline.locate.pose import apart
from device.pipeline.locate.sides import judge
from device.pipeline.retry import Reason, RetryError
from tools.common.images import read_image
from tools.demo.hands import Hand
from tools.research.datasets import COEP, HANDS_11K, list_palms
from tools.research.held_out import unseen_by
from tools.research.scenes.compose import busy_scene, empty_scene, shift, tilt, turn
from tools.research.scenes.cutout import cut_out, read_colour


@pytest.fixture(scope="module")
def locate():
    return load_locator().locate


@pytest.fixture(scope="module")
def frame():
    return Hand(1).show(angle=0)


@pytest.fixture(scope="module")
def moved(locate, frame):
    """The frame after a motion about the palm, which ends up at `to`; and where its crop went."""
    corners = locate(frame).corners

    def move(motion, to=(320, 240), size=(640, 480)):
        warp = shift(*to) @ motion @ shift(*-corners.mean(axis=0))
        image = cv2.warpPerspective(frame, warp, size, borderValue=int(frame[0, 0]))
        return image, cv2.perspectiveTransform(corners[None], warp)[0]

    return move


def error(found, expected):
    """The mean distance between two crops' corners, in crop pixels."""
    side = np.sqrt(cv2.contourArea(expected))
    return np.hypot(*(found - expected).T).mean() / side * SIZE


def reason(locate, frame):
    with pytest.raises(RetryError) as refusal:
        locate(frame)
    return refusal.value.reason


def test_most_palms_that_have_stayed_are_followed_without_the_finder(data):
    locator, followed = load_locator(), 0
    for palm in list_palms(data, COEP)[:8]:
        frame, finder = to_frame(read_image(palm.images[0])), Mock(wraps=locator.finder)
        last, drifted = locator.sight(frame).pose, np.roll(frame, 8, axis=1)
        seen = replace(locator, finder=finder).sight_again(drifted, last)
        assert apart(seen.pose, locator.sight(drifted).pose) < 0.05
        followed += not finder.called
    assert followed >= 6


def test_a_followed_palm_passes_nothing_on_to_what_takes_its_place(frame, moved):
    locator = load_locator()
    last = locator.sight(frame).pose
    for other in moved(turn(2, 0.7), to=(200, 260))[0], empty_scene(np.random.default_rng(0)):
        again, afresh = locator.sight_again(other, last), locator.sight(other)
        assert (again and again.odds) == (afresh and afresh.odds)
    # The other hand, in the same place, has its own side.
    middle = round(2 * last[0, 2]) + 1 - frame.shape[1]
    seen = locator.sight_again(np.roll(frame[:, ::-1], middle, axis=1), last)
    assert judge(seen.trunk, locator.sides).left * locator.locate(frame).shown.left < 0


@pytest.mark.parametrize("scale", [0.6, 1, 1.8])
def test_the_same_skin_at_any_rotation_and_distance(locate, moved, scale):
    shown = [moved(turn(np.radians(degrees), scale)) for degrees in range(0, 360, 50)]
    errors = [error(locate(image).corners, expected) for image, expected in shown]
    assert np.mean(errors) < 6
    assert max(errors) < 10  # half of the shortlist's reach


@pytest.mark.parametrize("axis", [0, 0.8, 1.6, 2.4])
def test_the_same_skin_when_tilted(locate, moved, axis):
    image, expected = moved(tilt(np.radians(30), axis))
    assert error(locate(image).corners, expected) < 10


@pytest.mark.parametrize("size", [(1024, 768), (576, 1024), (500, 500), (1024, 400), (321, 243)])
def test_frames_of_any_shape(locate, moved, size):
    image, expected = moved(np.eye(3), np.multiply(size, 0.55), size)
    assert error(locate(image).corners, expected) < 8


@pytest.mark.parametrize("left", [False, True])
def test_a_crop_is_never_mirrored(locate, left):
    crop = locate(Hand(2, left).show(angle=130))
    assert crop.pixels.shape == crop.skin.shape == (SIZE, SIZE)
    assert cv2.contourArea(crop.corners, oriented=True) > 0
    assert crop.skin.mean() > 0.95


def test_dark_skin_or_dim_light_moves_nothing(locate, frame):
    assert error(locate(frame // 5).corners, locate(frame).corners) < 3


def test_what_is_outside_the_frame_is_not_skin(locate, moved):
    image, _ = moved(np.eye(3), to=(320, 445))
    skin = locate(image).skin
    assert skin[:90].mean() > 0.95
    assert not skin[-6:].any()


def test_a_sleeve_over_the_palm_is_not_skin(locate, moved):
    image, corners = moved(np.eye(3))
    top = int(np.interp(0.8, (0, 1), (corners[:2, 1].mean(), corners[2:, 1].mean())))
    image[top:, 220:420] = 60
    skin = locate(image).skin
    assert skin[:80].mean() > 0.95
    assert skin[-12:].mean() < 0.1


@pytest.mark.parametrize(
    ("motion", "to", "expected"),
    [
        (turn(0, 0.3), (320, 240), Reason.TOO_FAR),
        (np.eye(3), (320, 490), Reason.OFF_CENTRE),
        (np.eye(3), (4, 300), Reason.OFF_CENTRE),
        (tilt(np.radians(62), np.pi / 2), (320, 240), Reason.TILTED),
    ],
)
def test_a_badly_held_hand_is_told_what_to_change(locate, moved, motion, to, expected):
    assert reason(locate, moved(motion, to)[0]) == expected


@pytest.mark.parametrize(
    ("level", "expected"), [(3, Reason.TOO_DARK), (120, Reason.NO_HAND), (255, Reason.GLARE)]
)
@pytest.mark.parametrize("shape", [(480, 640), (1, 1), (1, 1024), (1024, 3)])
def test_a_blank_frame_of_any_shape_says_why(locate, shape, level, expected):
    assert reason(locate, np.full(shape, level, np.uint8)) == expected


def test_no_crop_without_a_hand(locate):
    random = np.random.default_rng(7)
    noise = random.integers(256, size=(480, 640), dtype=np.uint8)
    reasons = [
        reason(locate, scene) for scene in [noise, *(empty_scene(random) for _ in range(40))]
    ]
    assert reasons.count(Reason.NO_HAND) >= 37


@pytest.mark.parametrize(
    ("side", "degrees", "expected"), [(440, 0, Reason.TOO_CLOSE), (150, 60, Reason.TILTED)]
)
def test_most_real_hands_held_badly_are_told_why(data, side, degrees, expected):
    """Not all: a palm's own shape can pass for tilt, and a very near one shows little of a hand."""
    outcomes = []
    for axis, palm in enumerate(list_palms(data, COEP)[::9]):
        frame, locate = to_frame(read_image(palm.images[0])), unseen_by(palm).locate
        corners = locate(frame).corners
        scale = turn(0, side / np.sqrt(cv2.contourArea(corners)))
        warp = shift(360, 240) @ tilt(np.radians(degrees), axis) @ scale @ shift(*-corners.mean(0))
        try:
            locate(cv2.warpPerspective(frame, warp, (640, 480), borderValue=25))
            outcomes.append(None)
        except RetryError as refusal:
            outcomes.append(refusal.reason)
    assert outcomes.count(expected) > len(outcomes) / 2


def test_ring_lit_frames_without_fingertips(locate, data):
    frames = [to_frame(read_image(path)) for path in (data / "tongji-hands").glob("*.jpg")]
    assert len(frames) == 9
    for frame in frames:
        crop = locate(frame)
        down = crop.corners[3] - crop.corners[0]
        assert down[1] > 0.9 * np.hypot(*down)  # all nine point upwards
        assert 170 < np.hypot(*down) < 320
        assert crop.skin.mean() > 0.95
        assert crop.pixels.min() > 2 * np.percentile(frame, 10)  # none of the black behind


@pytest.mark.parametrize("dataset", [HANDS_11K, COEP])
def test_real_hands_give_the_same_skin_among_clutter(data, dataset):
    random, errors = np.random.default_rng(0), []
    for palm in list_palms(data, dataset)[::13]:
        hand, locate = cut_out(read_colour(palm.images[0])), unseen_by(palm).locate
        scene, motion = busy_scene(hand, random)
        expected = cv2.perspectiveTransform(locate(hand.pixels).corners[None], motion)[0]
        errors.append(error(locate(scene).corners, expected))
    assert np.median(errors) < 6
    assert max(errors) < 15
