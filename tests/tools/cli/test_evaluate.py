import csv
import json
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from tools.evaluation.metrics import equal_error

# Rank-1 across capture sessions, as required of each method on 400 palms.
FLOORS = {
    "palmgate": 0.99,
    "mokni-lines": 0.65,
    "mokni-fractal": 0.8,
    "mokni-fused": 0.88,
    "attallah": 0.99,
}
ODD_NAME = "=1+1 <img src=x onerror=alert(1)> Zoë"


@pytest.fixture
def hands(tmp_path, photos):
    """Whole hands: three people, one with both hands, and any number of images a palm."""
    folder = tmp_path / "hands"
    palms = {"ada_left": ("1L", 3), "ada_right": ("1R", 3), "bo": ("2R", 4), ODD_NAME: ("3R", 2)}
    for palm, shots in palms.items():
        (folder / palm).mkdir(parents=True)
        for path in photos(*shots):
            shutil.copy(path, folder / palm)
    return folder


@pytest.fixture
def crops(tmp_path, data):
    """Twelve real palms, in a flat folder."""
    for palm in sorted((data / "tongji-crops").iterdir())[:12]:
        for image in palm.iterdir():
            shutil.copy(image, tmp_path / f"{palm.name}-{image.name[1:]}")
    return tmp_path, "--cropped", "--pattern", "{palm}-{session}_*"


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_defaults_measure_a_small_uneven_folder(palmgate, hands):
    (result,) = palmgate("evaluate", hands, "--json").lines
    assert (result["method"], result["protocol"], result["rank1"]) == ("palmgate", "within", 1)
    assert (result["palms"], result["people"], result["probes"]) == (4, 3, 5)
    assert result["as_shipped"]["fpir"]["count"] == 0
    assert set(result["fnir_at_fpir"].values()) == {None}
    assert "needs 30 strangers' searches" in palmgate("evaluate", hands).out


@pytest.mark.parametrize("method", FLOORS)
def test_each_method_knows_real_palms_two_months_on(palmgate, crops, method):
    options = "--method", method, "--enroll", 5, "--closed-set", "--json"
    (result,) = palmgate("evaluate", *crops, *options).lines
    assert (result["protocol"], result["enrolled_images"], result["probes"]) == ("across", 60, 60)
    assert result["rank1"] >= FLOORS[method]


@pytest.mark.parametrize("method", ["mokni-fused", "attallah"])
def test_a_published_method_beats_chance_and_repeats(palmgate, crops, method):
    options = "--method", method, "--as-published", "--protocol", "within", "--closed-set", "--json"
    first, again = (palmgate("evaluate", *crops, *options).lines[0] for _ in range(2))
    assert first["rank1"] >= 0.7
    assert first == again


@pytest.mark.parametrize("method", ["palmgate", "mokni-fused", "attallah"])
def test_two_palms_of_two_images_are_enough(palmgate, hands, method):
    for palm in ("ada_left", "ada_right"):
        shutil.rmtree(hands / palm)
    for image in sorted((hands / "bo").iterdir())[2:]:
        image.unlink()
    (result,) = palmgate("evaluate", hands, "--method", method, "--json").lines
    assert result["cmc"][0]["total"] == result["enrolled_images"] == 2


def test_an_unreadable_file_is_named_and_changes_no_rate(palmgate, hands):
    (clean,) = palmgate("evaluate", hands, "--json").lines
    (hands / "bo" / "0.jpg").write_bytes(b"\xff\xd8 cut short")
    ran = palmgate("evaluate", hands, "--json")
    assert "bo/0.jpg" in ran.err
    assert list(ran.lines[0]["unreadable"]) == ["bo/0.jpg"]
    assert ran.lines[0] | {"unreadable": {}, "notes": []} == clean


def test_a_palm_that_is_never_acquired_counts_as_missed(palmgate, hands, tmp_path):
    for image in (hands / "bo").iterdir():
        Image.new("L", (640, 480)).save(image)
    (result,) = palmgate("evaluate", hands, "--json", "--out", tmp_path / "out").lines
    assert result["rank1"] == 3 / 5
    assert result["failure_to_acquire"]["count"] == result["as_shipped"]["fnir"]["count"] == 2
    assert result["as_shipped"]["fpir"]["total"] == 3
    assert result["failure_to_enrol"]["count"] == 1
    assert len(result["not_acquired"]) == 4


def test_copies_are_pointed_out(palmgate, hands):
    shutil.copy(*(hands / ODD_NAME).iterdir())
    assert "copies of an enrolled image: 1" in palmgate("evaluate", hands).out


def test_the_score_files_give_the_rates_again(palmgate, hands, tmp_path):
    out = tmp_path / "new" / "out"
    (result,) = palmgate("evaluate", hands, "--method", "attallah", "--json", "--out", out).lines
    assert json.loads((out / "result.json").read_text()) == result
    closed = [row for row in table(out / "searches.csv") if row["gallery"] == "all"]
    assert np.mean([row["rank"] == "1" for row in closed]) == result["rank1"]
    pairs = table(out / "comparisons.csv")
    scores = [np.array([float(p["score"]) for p in pairs if p["mated"] == m]) for m in "10"]
    assert equal_error(*scores).threshold == result["eer_point"]["threshold"]
    assert not [p for p in pairs if p["probe"].startswith("ada_left") and p["palm"] == "ada_right"]
    assert f"'{ODD_NAME}" in {row["palm"] for row in table(out / "images.csv")}


def test_the_page_is_self_contained_and_shows_names_as_text(palmgate, hands, tmp_path):
    palmgate("evaluate", hands, "--out", tmp_path / "out")
    links, text = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda _, pairs: links.extend(
        v for k, v in pairs if k in ("src", "href")
    )
    parser.handle_data = text.append
    parser.feed((tmp_path / "out" / "report.html").read_text("utf-8"))
    assert len(links) > 10
    assert all(link.startswith("data:image/png") for link in links)
    assert ODD_NAME in "".join(text)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--protocol", "across"], "two capture sessions"),
        (["--enroll", 9], "lower --enroll"),
        (["--enroll", 0], "--enroll"),
        (["--method", "magic"], "mokni-fused"),
        (["--as-published"], "give --method"),
    ],
)
def test_what_cannot_be_measured_says_why(palmgate, hands, options, cause):
    ran = palmgate("evaluate", hands, "--json", *options, status=2)
    assert cause in ran.err
    assert not ran.out


def test_crops_taken_for_hands_get_a_hint(palmgate, crops):
    folder, _, *pattern = crops
    ran = palmgate("evaluate", folder, *pattern, "--enroll", 1, status=None)
    assert "add --cropped" in ran.out + ran.err


def test_a_folder_with_no_palm_in_it_says_so(palmgate, hands):
    for image in hands.glob("*/*"):
        Image.new("L", (640, 480)).save(image)
    assert "none of the enrolled images shows" in palmgate("evaluate", hands, status=2).err
