import shutil

import numpy as np
import pytest
from PIL import Image

from tools.common.errors import RefusedError
from tools.common.progress import Feedback
from tools.site.db.store import Store
from tools.site.palms import enrolment, frames
from tools.site.palms.photos import read_photos
from tools.site.palms.search import Search


def test_one_image_is_enough_but_more_are_advised(palmgate, photo):
    assert "more images" in palmgate("enroll", "Ada", photo("1R")).err
    assert palmgate.who(photo("1R", 3), photo("2R")) == ["Ada", None]


@pytest.mark.parametrize("each", [1, 3])
def test_two_hands_are_told_apart(palmgate, photo, each):
    mixed = [photo(hand, shot) for shot in range(each) for hand in ("1L", "1R")]
    palmgate("enroll", "Ada", *mixed)
    assert palmgate.palms() == {"Ada": [each, each]}
    assert palmgate.who(photo("1L", 3), photo("1R", 3)) == ["Ada", "Ada"]


def test_a_stray_photo_never_becomes_the_second_hand(palmgate, photo, photos, tmp_path):
    copy = shutil.copy(photo("2R"), tmp_path / "copy.png")
    for _ in range(2):
        result = palmgate("enroll", "Ada", photo("2R"), copy, *photos("1R"))
        assert f"Set aside {photo('2R')}" in result.err
        assert palmgate.palms() == {"Ada": [3]}
    assert palmgate.who(photo("2R")) == [None]


def test_blurred_and_unreadable_images_are_named_and_the_rest_enrolled(palmgate, photo, photos):
    blurred = photo("1R", 3, blur=7)
    result = palmgate("enroll", "Ada", "gone.jpg", blurred, *photos("1R"), status=2)
    assert f"Set aside {blurred}: blurred" in result.err
    assert "gone.jpg: no such file" in result.err
    assert palmgate.palms() == {"Ada": [3]}


def test_a_soft_image_is_set_aside_only_beside_sharper_ones(palmgate, photo, photos):
    soft = photo("1R", 3, blur=2.5)
    assert f"Set aside {soft}: blurred" in palmgate("enroll", "Ada", soft, *photos("1R")).err
    palmgate("enroll", "Bob", photo("2R", 3, blur=2.5))
    assert palmgate.palms() == {"Ada": [3], "Bob": [1]}


def test_a_stray_exported_twice_is_no_second_hand(palmgate, photo, photos, tmp_path):
    strays = [tmp_path / "stray.png", tmp_path / "stray.jpg"]
    for stray in strays:
        Image.open(photo("2R")).save(stray)
    palmgate("enroll", "Ada", *photos("1R"), *strays)
    assert palmgate.palms() == {"Ada": [3]}


def test_a_wrong_second_palm_can_be_removed_but_not_the_last(palmgate, photo):
    assert "remove-palm" in palmgate("enroll", "Ada", photo("1R"), photo("2L")).err
    palmgate("people", "remove-palm", "Ada", 2)
    assert palmgate.who(photo("1R", 1), photo("2L", 1)) == ["Ada", None]
    assert "only palm" in palmgate("people", "remove-palm", "Ada", 1, status=2).err


def test_replacing_from_a_folder_enrols_newcomers(palmgate, photo, tmp_path):
    (tmp_path / "staff" / "Ada").mkdir(parents=True)
    Image.open(photo("1R")).save(tmp_path / "staff" / "Ada" / "1.png")
    palmgate("enroll", "--from", tmp_path / "staff", "--replace")
    assert palmgate.palms() == {"Ada": [1]}


def test_images_that_all_differ_enrol_nobody(palmgate, photo):
    result = palmgate("enroll", "Ada", photo("1R"), photo("2R"), photo("3R"), status=1)
    assert "no two of the images" in result.err
    assert palmgate.palms() == {}


def test_enrolling_again_adds_images_and_the_other_hand_but_no_third(palmgate, photo, photos):
    palmgate("enroll", "Ada", photo("1R"))
    palmgate("enroll", "Ada", *photos("1R"))
    assert "two hands" in palmgate("enroll", "Ada", photo("1L")).err
    assert "fits neither" in palmgate("enroll", "Ada", *photos("2R"), status=1).err
    assert palmgate.palms() == {"Ada": [3, 1]}


def test_one_hand_is_replaced_and_the_other_kept(palmgate, photo, photos):
    palmgate("enroll", "Ada", *photos("1R"), *photos("1L"))
    palmgate("enroll", "Ada", photo("1L", 3), "--replace")
    assert "images 1; replaced 2" in palmgate("audit").out
    assert palmgate.palms() == {"Ada": [3, 1]}
    palmgate("enroll", "Ada", photo("2R"), "--replace", status=1)
    palmgate("enroll", "Ada", photo("1L"), "--replace-palm", 1, status=1)
    assert palmgate.palms() == {"Ada": [3, 1]}
    palmgate("enroll", "Ada", *photos("2R", 2), "--replace-palm", 1)
    assert palmgate.who(photo("1R"), photo("1L"), photo("2R", 3)) == [None, "Ada", "Ada"]


def test_a_palm_has_one_name_even_when_revoked(palmgate, photo, photos):
    palmgate("enroll", "Ada", *photos("1R"))
    assert "enrolled as Ada" in palmgate("enroll", "Eve", photo("1R", 3), status=1).err
    palmgate("revoke", "Ada")
    assert "revoked" in palmgate("enroll", "Eve", photo("2R"), photo("1R", 3), status=1).err
    assert "reinstate" in palmgate("enroll", "Ada", photo("1L"), status=1).err
    assert palmgate.palms() == {"Ada": [3]}


def test_a_command_sees_what_another_enrolled_after_it_started(palmgate, photo):
    with Store(palmgate.site) as store:
        search = Search(store, Feedback())
        ready = read_photos([photo("1R", 1)], search.extractor, cropped=False)
        palmgate("enroll", "Ada", photo("1R"))
        with pytest.raises(RefusedError, match="enrolled as Ada"):
            enrolment.enrol(search, enrolment.Request("Eve"), ready)
        palmgate("erase", "Ada", "--yes")
        enrolment.enrol(search, enrolment.Request("Eve"), ready)
    assert palmgate.palms() == {"Eve": [1]}


def test_a_failed_replacement_keeps_the_old_palm(palmgate, photo, photos, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    palmgate("enroll", "Ada", *photos("1R"))
    monkeypatch.setattr(frames, "add_frame", full)
    assert "No space" in palmgate("enroll", "Ada", photo("1R", 3), "--replace", status=2).err
    assert palmgate.palms() == {"Ada": [3]}


def test_a_folder_enrols_everyone_it_can_and_can_be_run_twice(palmgate, photo, photos, tmp_path):
    staff = {"Ada": photos("1R"), "Eve": [photo("1R", 3)], "Nobody": [], "Zoe\u0308": photos("2R")}
    for name, images in staff.items():
        (own := tmp_path / "staff" / name).mkdir(parents=True)
        for clutter in ("Thumbs.db", ".DS_Store", "._1.PNG"):
            (own / clutter).write_text("clutter")
        for number, image in enumerate(images):
            shutil.copy(image, own / f"{number}.PNG")
    for _ in range(2):
        result = palmgate("enroll", "--from", tmp_path / "staff", status=1)
        assert "2 of 4 people enrolled" in result.out
        assert "Eve: the palm in 0.PNG is already enrolled as Ada" in result.err
        assert "Nobody: no images found" in result.err
        assert palmgate.palms() == {"Ada": [3], "Zo\u00eb": [3]}


def test_an_imported_person_is_not_enrolled_as_a_second_one(palmgate, photo):
    palmgate("people", "add", "LOVELACE, Ada", "--until", "2001-01-01")
    assert "has LOVELACE, Ada (P-" in palmgate("enroll", "Ada Lovelace", photo("1R"), status=1).err
    palmgate("enroll", "Ada Lovelace", photo("1R"), "--new")
    assert palmgate.palms() == {"Ada Lovelace": [1], "LOVELACE, Ada": []}


def test_an_old_folder_does_not_bring_back_the_erased_or_purged(palmgate, photo, tmp_path):
    for name, hand in ("Ada", "1R"), ("Bo", "2R"):
        (tmp_path / "staff" / name).mkdir(parents=True)
        shutil.copy(photo(hand), tmp_path / "staff" / name)
        palmgate("people", "add", name, "--until", "2001-01-01")
    palmgate("erase", "Bo", "--yes")
    palmgate("settings", "--keep-leavers", 30)
    palmgate("purge", "--yes")
    told = palmgate("enroll", "--from", tmp_path / "staff", status=1).err
    assert all(f"{name}: someone of this name was erased" in told for name in ("Ada", "Bo"))
    assert palmgate.palms() == {}
    assert "Someone of this name was erased" in palmgate("enroll", "Ada", photo("1R")).err
    assert "1 of 2 people" in palmgate("enroll", "--from", tmp_path / "staff", status=1).out


@pytest.mark.parametrize(
    "arguments",
    [[], ["Ada"], ["Ada", "--from", "."], ["", "a.jpg"], ["Ada", "a.jpg", "--new", "--replace"]],
)
def test_a_muddled_request_is_an_error(palmgate, arguments):
    assert "rror" in palmgate("enroll", *arguments, status=2).err


def test_a_photograph_of_two_palms_is_set_aside_and_named(palmgate, photo, photos, tmp_path):
    both = tmp_path / "both.png"
    Image.fromarray(np.hstack([Image.open(photo("1R", 3)), Image.open(photo("2R"))])).save(both)
    assert f"Set aside {both}: it shows two palms" in palmgate("enrol", "Ada", both, status=1).err
    assert f"Set aside {both}" in palmgate("enrol", "Ada", both, *photos("1R")).err
    assert palmgate.palms() == {"Ada": [3]}


def test_consent_is_asked_at_a_terminal_and_its_lack_is_named_otherwise(palmgate, photo, type_in):
    assert "No consent is recorded for: Ada." in palmgate("enroll", "Ada", photo("1R")).err
    assert "consent" not in palmgate("enroll", "Bo", photo("2R"), "--consent").err
    type_in("", "y")
    assert "have not agreed" in palmgate("enroll", "Cy", photo("3R"), status=1).err
    assert "Does Cy agree" in palmgate("enroll", "Cy", photo("3R")).err
    assert "agree" not in palmgate("enroll", "Cy", photo("3R", 1)).err
    consents = {one["name"]: bool(one["consent"]) for one in palmgate("people", "--json").lines}
    assert consents == {"Ada": False, "Bo": True, "Cy": True}


def test_one_answer_can_give_the_consent_of_the_rest_of_a_folder(
    palmgate, photo, type_in, tmp_path
):
    for name, hand in ("Ada", "1R"), ("Bo", "2R"), ("Cy", "3R"):
        (tmp_path / "staff" / name).mkdir(parents=True)
        shutil.copy(photo(hand), tmp_path / "staff" / name)
    type_in("n", "all")
    assert "No consent" not in palmgate("enroll", "--from", tmp_path / "staff", status=1).err
    assert palmgate.palms() == {"Bo": [1], "Cy": [1]}


def test_too_many_images_are_refused_unread(palmgate):
    assert "limit is 100" in palmgate("enroll", "Ada", *["gone.jpg"] * 101, status=1).err
