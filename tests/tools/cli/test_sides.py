"""Backs, left and right, and the rating, as the commands show them."""

import numpy as np
import pytest
from PIL import Image

from device.models.load import load_extractor
from tests.support.camera import through_a_webcam
from tools.common.progress import Feedback
from tools.research.datasets import BACKS, COEP
from tools.services.actor import open_site
from tools.services.palms import guidance
from tools.services.palms.enrolment import Questions
from tools.services.palms.reader_enrolment import ReaderEnrolment
from tools.site.palms import enrolment, photos


@pytest.fixture
def back(data):
    return data / BACKS / "0000004_right" / "s1_01.jpg"


@pytest.fixture
def changed(tmp_path):
    def save(path, change, name):
        Image.fromarray(change(np.array(Image.open(path).convert("L")))).save(tmp_path / name)
        return tmp_path / name

    return save


@pytest.fixture
def as_released(monkeypatch):
    """Enrols as 0.2.0 did, which took backs and any two hands."""

    def enrol(palmgate, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(photos, "why_unfit", lambda *_: None)
            patch.setattr(enrolment, "one_of_each", lambda sizes, *_: [None] * len(sizes))
            palmgate("enroll", *arguments)
        palmgate.sql("DELETE FROM templates")
        palmgate.sql("DELETE FROM summaries")

    return enrol


def test_a_back_gets_a_retry_and_is_not_enrolled(palmgate, back, photo, tmp_path):
    assert "turn your hand over" in palmgate("enroll", "Ada", back, status=1).err
    assert f"Set aside {back}: back" in palmgate("enroll", "Ada", back, photo("1R")).err
    (line,) = palmgate("identify", "--json", back, status=None).lines
    assert (line["decision"], line["reason"]) == ("retry", "back of the hand: turn your hand over")
    said = palmgate("explain", back, "--output", tmp_path / "back.png", status=None)
    assert "turn your hand over" in said.out


def test_what_an_earlier_release_enrolled_goes_on_matching(palmgate, back, photo, as_released):
    as_released(palmgate, "Ada", photo("1R"), photo("2R"))
    as_released(palmgate, "Bo", back)
    assert palmgate.who(photo("1R", 1), photo("2R", 1), back) == ["Ada", "Ada", "Bo"]
    palmgate("enroll", "Ada", photo("1R", 1), photo("2R", 1))
    palmgate("enroll", "Bo", photo("3R"))
    assert palmgate.palms() == {"Ada": [2, 2], "Bo": [1, 1]}


def test_a_person_has_one_right_hand(palmgate, photo, photos):
    said = palmgate("enroll", "Ada", photo("1R"), photo("2R"), status=1)
    assert "different right hands" in said.err
    said = palmgate("enroll", "Ada", *photos("2R", 2), *photos("1R"))
    assert f"Set aside {photo('2R')}: a second right hand" in said.err
    assert "palm 1 from 3 images, right hand, rated good" in said.out
    assert "--replace-palm" in palmgate("enroll", "Ada", *photos("2R", 2), status=1).err
    said = palmgate("enroll", "Ada", photo("1L"))
    assert "left hand, rated fair" in said.out
    assert "mirror" not in said.err
    palmgate("enroll", "Ada", photo("2R"), "--replace-palm", 2, status=1)
    assert palmgate.palms() == {"Ada": [3, 1]}
    shown = palmgate("people", "show", "Ada").out
    assert "Palm 1: 3 images, right hand" in shown
    assert "Palm 2: 1 image, left hand" in shown


def test_two_right_hands_are_not_merged(palmgate, photo):
    for name, hand in ("Ada", "1R"), ("Bo", "2R"), ("Cy", "1L"):
        palmgate("enroll", name, photo(hand))
    assert "different right" in palmgate("people", "merge", "Bo", "Ada", "--yes", status=2).err
    palmgate("people", "merge", "Cy", "Ada", "--yes")
    assert palmgate.palms() == {"Ada": [1, 1], "Bo": [1]}


def test_a_mirrored_photograph_is_named(palmgate, photo, changed):
    palmgate("enroll", "Ada", photo("1R"))
    left = changed(photo("1L"), np.fliplr, "left.png")
    assert "mirrored by a front camera" in palmgate("enroll", "Ada", left, status=1).err
    right = changed(photo("1R", 1), np.fliplr, "right.png")
    assert "mirror image" in palmgate("enroll", "Ada", right).err


def test_crops_have_no_side(palmgate, photo, changed):
    crops = [
        changed(photo(hand), lambda frame: frame[260:390, 240:370], f"{hand}.png")
        for hand in ("1R", "2R")
    ]
    assert "1 image, rated fair; palm 2" in palmgate("enroll", "Ada", "--cropped", *crops).out


def test_nearly_identical_frames_enrol_with_advice(palmgate, photo, changed):
    frames = [
        changed(photo("1R"), lambda frame, by=by: np.roll(frame, by, axis=1), f"{by}.png")
        for by in range(4)
    ]
    said = palmgate("enroll", "Ada", *frames)
    assert "rated fair" in said.out
    assert "add other poses" in said.err
    said = palmgate("enroll", "Ada", photo("1R", 1))
    assert "rated good" in said.out
    assert "other poses" not in said.err


def test_noise_is_no_new_pose(photo):
    frame, random = np.array(Image.open(photo("1R"))), np.random.default_rng(0)
    noisy = (frame / 3 + random.normal(0, 4, frame.shape) for _ in range(3))
    views = [guidance.look(None, one.clip(0, 255).astype(np.uint8)) for one in noisy]
    assert guidance.rate(views).poses == 1


def test_a_denoised_image_is_searched_for_but_not_enrolled(palmgate, data, changed):
    sharp = data / COEP / "001" / "s1_01.jpg"
    webcam = changed(sharp, through_a_webcam, "webcam.png")
    assert "too little detail" in palmgate("enroll", "Ada", webcam, status=1).err
    assert palmgate("identify", "--json", webcam, status=1).lines[0]["decision"] == "no_match"
    palmgate("enroll", "Ada", changed(sharp, lambda frame: frame // 3, "dim.png"))


def test_a_camera_is_guided_frame_by_frame(photo, back):
    def look(path):
        return guidance.look(None, np.array(Image.open(path).convert("L")))

    first, second, third = (look(photo("1L", shot)) for shot in range(3))
    assert (first.usable, first.side, first.grade) == (True, "left", "good")
    assert np.mean(first.outline, axis=0) == pytest.approx((0.5, 0.65), abs=0.15)
    assert [guidance.is_new_pose(one, [first]) for one in (first, second)] == [False, True]
    assert guidance.rate([first, second, third]).advice == ()
    turned = look(back)
    assert (turned.usable, turned.side) == (False, None)
    assert "turn your hand over" in turned.advice
    assert "no hand" in guidance.look(None, np.full((480, 640), 90, np.uint8)).advice


def test_a_reader_asks_again_if_the_second_hand_is_the_same_side(palmgate, photo, monkeypatch):
    hands = iter(("1R", "2R", "1L"))

    def capture(self, *_):
        hand = next(hands)
        paths = [photo(hand, shot) for shot in range(3)]
        return photos.read_photos(paths, load_extractor(), cropped=False).usable

    monkeypatch.setattr(ReaderEnrolment, "_capture", capture)
    with open_site(palmgate.site, "test", Feedback()) as actor:
        agreeing = Questions(agrees=lambda _: True)
        done = list(ReaderEnrolment(actor, None, 1).enrol(enrolment.Request("Ada"), 2, agreeing))
    assert [one.palms[0].side for one in done] == ["right", "left"]
