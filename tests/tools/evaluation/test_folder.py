import pytest

from tools.evaluation.folder import EvaluationError, read_folder


def listing(folder, *names, pattern=None):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return read_folder(folder, pattern)


@pytest.mark.parametrize(
    ("name", "pattern", "palm", "person", "session"),
    [
        ("017_a/s2_01.png", None, "017_a", "017", "2"),
        ("x_LEFT/IMG_0001.JPG", None, "x_LEFT", "x", ""),
        ("001L/hands1_2.jpg", None, "001L", "001", ""),
        ("right-ada/ada_session02_1.bmp", None, "right-ada", "ada", "2"),
        ("Carl/s3.jpg", None, "Carl", "Carl", ""),
        ("ada_lovelace/1.jpg", None, "ada_lovelace", "ada_lovelace", ""),
        ("Ada Wright/1.jpg", None, "Ada Wright", "Ada Wright", ""),
        ("ada/left/1.jpg", None, "ada_left", "ada", ""),
        ("Left Hand/7/1.jpg", None, "7_Left Hand", "7", ""),
        ("ada/s2/1.jpg", None, "ada", "ada", "2"),
        ("session1/ada/1.jpg", None, "ada", "ada", "1"),
        ("PolyU_001_F_01.bmp", "PolyU_{palm}_{session}_*", "001", "001", "F"),
        ("017_a_s1_01.png", "{palm}_s{session}_*.png", "017_a", "017", "1"),
        ("017_a_s1_01.png", "{palm}_{session}_*", "017_a", "017", "s1"),
        ("all/0001_m_l_01.jpg", "{person}_?_{hand}_*", "0001_l", "0001", ""),
        ("ada/day2/1.jpg", "day{session}/*", "ada", "ada", "2"),
        ("017_a_01.png", "{palm}_*", "017_a", "017", ""),
        ("017_s2_01.png", "{palm}_*", "017", "017", "2"),
        ("ada (1).jpg", "{palm} (*)", "ada", "ada", ""),
    ],
)
def test_a_name_gives_palm_person_and_session(tmp_path, name, pattern, palm, person, session):
    (image,) = listing(tmp_path, name, pattern=pattern).images
    assert (image.palm, image.person, image.session) == (palm, person, session)


def test_clutter_is_ignored_and_a_stray_image_is_named(tmp_path):
    found = listing(tmp_path, "a/1.jpg", "a/._1.jpg", "a/Thumbs.db", "README.txt", "logo.png")
    assert [image.name for image in found.images] == ["a/1.jpg"]
    assert found.unlabelled == ["logo.png"]


def test_deeper_folders_are_pointed_out(tmp_path):
    assert "a/monday/1.jpg" in listing(tmp_path, "a/monday/1.jpg").notes[0]


def test_a_linked_palm_folder_is_read(tmp_path):
    listing(tmp_path / "all", "a/1.jpg")
    (tmp_path / "some").mkdir()
    (tmp_path / "some" / "a").symlink_to(tmp_path / "all" / "a")
    assert len(read_folder(tmp_path / "some").images) == 1


@pytest.mark.parametrize(
    ("name", "pattern", "cause"),
    [
        ("notes.txt", None, "no images in"),
        ("1_1.jpg", None, "no folder per palm"),
        ("1_1.jpg", "{palm}-*", "finds no palm in any name, such as 1_1.jpg"),
        ("1_1.jpg", "{subject}_*", "must use one or more of"),
        ("1_1.jpg", "{palm}_{palm}", "once each"),
    ],
)
def test_a_folder_that_cannot_be_labelled_says_why(tmp_path, name, pattern, cause):
    with pytest.raises(EvaluationError, match=cause):
        listing(tmp_path, name, pattern=pattern)
