import os

import numpy as np
import pytest
from PIL import Image

from tools.reports.explain import picture as explanation_picture

OWN_STEPS = ["Frame", "Crop", "Ridges", "Principal lines", "Fractal grid", "Bit code"]
AGAINST = ["Over the Karcher means", "Geodesics", "Block alignment", "Scores of the closest palms"]


@pytest.fixture(autouse=True)
def panels(tmp_path, monkeypatch):
    """Work in an empty folder, and keep the last picture's panels by title."""
    monkeypatch.chdir(tmp_path)
    drawn, draw = {}, explanation_picture.draw

    def watched(*arguments):
        figure = draw(*arguments)
        drawn.clear()
        drawn.update({axes.get_title(): axes for axes in figure.axes})
        return figure

    monkeypatch.setattr(explanation_picture, "draw", watched)
    return drawn


def test_without_a_site_it_draws_the_steps_in_a_private_file(
    palmgate, photo, panels, tmp_path, monkeypatch
):
    monkeypatch.delenv("PALMGATE_SITE")
    assert "a usable palm" in palmgate("explain", photo("1L")).out
    assert list(panels) == OWN_STEPS
    picture = tmp_path / f"{photo('1L').stem}-explained.png"
    assert np.asarray(Image.open(picture).convert("L")).std() > 30
    assert os.name == "nt" or picture.stat().st_mode & 0o077 == 0


def test_it_gives_the_decision_and_score_that_identify_gives(palmgate, photo, photos, panels):
    name = r"Ada $\frac{$ 李"
    palmgate("enroll", name, *photos("1L"))
    palmgate("enroll", "Bo", *photos("2R"))
    for image, verdict in ((photo("1L", 4), f": match: {name}"), (photo("3L"), ": no match")):
        (line,) = palmgate("identify", "--json", image, status=None).lines
        result = palmgate("explain", image)
        assert verdict in result.out
        assert f"closest palm is {line['candidate']}'s" in result.out
        assert list(panels) == OWN_STEPS + AGAINST
        assert panels[AGAINST[3]].patches[0].get_width() == pytest.approx(line["score"], abs=1e-3)


def test_erase_lists_the_picture(palmgate, photo, photos):
    palmgate("enroll", "Ada", *photos("1L"))
    palmgate("explain", photo("1L", 4), "--output", "why.png")
    assert "why.png" in palmgate("erase", "Ada", "--yes").out


def test_a_revoked_person_is_no_match_and_it_says_why(palmgate, photo, photos):
    palmgate("enroll", "Ada", *photos("1L"))
    palmgate("revoke", "Ada")
    said = palmgate("explain", photo("1L", 4)).out
    assert ": no match" in said
    assert "Ada is revoked" in said


def test_a_crop_at_an_empty_site_in_another_format(palmgate, photo, tmp_path):
    with Image.open(photo("1L")) as frame:
        x, y = frame.width // 2, frame.height * 5 // 8
        frame.crop((x - 64, y - 64, x + 64, y + 64)).save("crop.png")
    assert "Nobody is enrolled" in palmgate("explain", "crop.png", "--cropped", "-o", "a.PDF").out
    assert (tmp_path / "a.PDF").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(("options", "shown"), [([], 1), (["--cropped"], 2)])
def test_an_unusable_image_gets_a_picture_and_the_reason(
    palmgate, panels, tmp_path, options, shown
):
    Image.new("L", (200, 200), 5).save("dark.png")
    (line,) = palmgate("identify", "--json", "dark.png", *options, status=1).lines
    assert f"retry: {line['reason']}" in palmgate("explain", "dark.png", *options).out
    assert list(panels) == OWN_STEPS[:shown]
    assert (tmp_path / "dark-explained.png").is_file()


def test_bad_input_is_named_and_nothing_is_written(palmgate, photo, tmp_path):
    (tmp_path / "text.jpg").write_text("not an image")
    (tmp_path / "hand.png").write_bytes(photo("1L").read_bytes())
    for arguments, cause in (
        (["explain", "text.jpg"], "text.jpg"),
        (["explain", "absent.jpg"], "absent.jpg"),
        (["explain", "hand.png", "-o", "hand.png"], "the image itself"),
        (["explain", "hand.png", "-o", "notes.txt"], "must end in"),
        (["explain", "hand.png", "-o", "nowhere/a.png"], "nowhere"),
        (["--site", "elsewhere", "explain", "hand.png"], "no site in"),
    ):
        assert cause in palmgate(*arguments, status=2).err
    assert {path.name for path in tmp_path.iterdir()} == {"site", "text.jpg", "hand.png"}
    assert (tmp_path / "hand.png").read_bytes() == photo("1L").read_bytes()
