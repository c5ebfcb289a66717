import cv2
import numpy as np
import pytest

from device.models.load import load_extractor
from device.pipeline.locate.crop import Crop, whole
from device.pipeline.texture.summary import LENGTH, summarise, texture_distances

FILTERS = load_extractor().bsif_filters
NOISE = whole(np.random.default_rng(0).integers(0, 256, (128, 128), np.uint8))


def real(data, palm, image, gain=1.0):
    path = next((data / "tongji-crops" / palm).glob(f"{image}.*"))
    pixels = cv2.convertScaleAbs(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), alpha=gain)
    return summarise(whole(pixels), FILTERS)


def test_a_crop_is_at_no_distance_from_itself():
    summary = summarise(NOISE, FILTERS)
    assert (summary.shape, summary.dtype) == ((LENGTH,), np.float16)
    assert texture_distances(summary, summary) == pytest.approx((0, 0, 0), abs=1e-3)


@pytest.mark.parametrize(
    "crop",
    [
        whole(np.zeros((128, 128), np.uint8)),
        whole(np.full((128, 128), 255, np.uint8)),
        Crop(NOISE.pixels, ~NOISE.skin, NOISE.corners),
    ],
    ids=["black", "white", "no skin"],
)
def test_a_crop_that_shows_nothing_is_like_nothing(crop):
    summary = summarise(crop, FILTERS)
    assert texture_distances(summary, summary) == (1, 1, 1)


def test_half_the_exposure_changes_little(data):
    distances = texture_distances(real(data, "002_a", "s1_01"), real(data, "002_a", "s1_01", 0.5))
    assert max(distances) < 0.1


def test_each_texture_is_closer_to_its_own_palm_two_months_on(data):
    palms = [f"{person:03}_a" for person in range(2, 42, 2)]
    before, after = ([real(data, palm, image) for palm in palms] for image in ("s1_01", "s2_01"))
    distances = np.array([[texture_distances(a, b) for a in before] for b in after])
    own_is_nearest = distances.argmin(axis=1) == np.arange(len(palms))[:, None]
    assert own_is_nearest.mean(axis=0).min() >= 0.7
