from PIL import Image

from device.pipeline.extractor import Extractor
from device.pipeline.retry import Reason, RetryError
from tools.site.palms import templates

KEYS = ["image", "decision", "person", "candidate", "score", "reason", "ms"]


def test_json_has_one_line_an_image_in_order(palmgate, photo, photos, tmp_path):
    palmgate("enroll", "Ada", *photos("1R"))
    Image.new("L", (640, 480), 128).save(tmp_path / "wall.png")
    images = ["./gone.jpg", photo("1R", 3), photo("2R"), tmp_path / "wall.png"]
    lines = palmgate("identify", "--json", *images, "Thumbs.db", status=2).lines
    assert [list(line) for line in lines] == [KEYS] * 4
    assert [line["image"] for line in lines] == list(map(str, images))
    assert [line["decision"] for line in lines] == ["error", "match", "no_match", "retry"]
    assert [line["person"] for line in lines] == [None, "Ada", None, None]
    assert [line["candidate"] for line in lines] == [None, "Ada", "Ada", None]
    assert [bool(line["reason"]) for line in lines] == [True, False, False, True]
    assert lines[1]["score"] > lines[2]["score"]
    for image, status in zip(images, (2, 0, 1, 1), strict=True):
        assert palmgate("identify", image, status=status).out.startswith(f"{image}: ")


def test_an_empty_site_matches_nobody(palmgate, photo):
    (line,) = palmgate("identify", "--json", photo("1R"), status=1).lines
    assert (line["decision"], line["candidate"], line["score"]) == ("no_match", None, None)


def test_a_revoked_person_is_refused_until_reinstated(palmgate, photo, photos):
    palmgate("enroll", "Ada", *photos("1R"))
    palmgate("revoke", "Ada")
    (line,) = palmgate("identify", "--json", photo("1R", 3), status=1).lines
    assert (line["decision"], line["person"], line["candidate"]) == ("no_match", None, "Ada")
    assert "Ada is revoked" in palmgate("identify", photo("1R", 3), status=1).out
    palmgate("reinstate", "Ada")
    assert palmgate.who(photo("1R", 3)) == ["Ada"]


def test_stale_missing_and_damaged_templates_are_rebuilt(palmgate, photo, photos):
    palmgate("enroll", "Ada", *photos("1R"))
    before = palmgate.sql("SELECT * FROM templates")
    palmgate.sql("UPDATE templates SET recipe = recipe - 1, data = x'00' WHERE frame = 1")
    palmgate.sql("UPDATE templates SET data = substr(data, 1, 99) WHERE frame = 2")
    palmgate.sql("DELETE FROM templates WHERE frame = 3")
    assert palmgate.who(photo("1R", 3)) == ["Ada"]
    assert palmgate.sql("SELECT * FROM templates") == before


def test_frames_outlive_a_recipe_that_cannot_crop_them(palmgate, photo, photos, monkeypatch):
    def blind(*_, **__):
        raise RetryError(Reason.NO_HAND)

    palmgate("enroll", "Ada", *photos("1R"))
    with monkeypatch.context() as other:
        other.setattr(templates, "RECIPE", templates.RECIPE + 1)
        other.setattr(Extractor, "extract", blind)
        assert "A palm of Ada" in palmgate("identify", photo("1R", 3), status=1).err
    assert palmgate.who(photo("1R", 3)) == ["Ada"]
