"""The whole pipeline with the shipped model: guards, on real palms where they need them."""

from contextlib import suppress
from itertools import pairwise, product

import cv2
import numpy as np
import pytest
import skimage.data
from sklearn.datasets import load_sample_images

from device.models.load import load_extractor
from device.pipeline.locate.crop import SIZE, whole
from device.pipeline.match.calibration import threshold
from device.pipeline.match.comparison import compare
from device.pipeline.match.following import follow, start
from device.pipeline.match.gallery import Gallery, Palm
from device.pipeline.retry import RetryError
from tools.common.images import read_image
from tools.demo.hands import Hand
from tools.research.changes import other_light, other_pose
from tools.research.datasets import COEP, TONGJI, list_palms
from tools.research.spoil import held_still, overlaid, pattern, slid


def gallery_of(samples):
    return Gallery(Palm(index, index, (s.template,)) for index, s in enumerate(samples))


@pytest.fixture(scope="module")
def crops(data):
    """Two images, months apart, of one hand of each of 20 people."""
    palms = list_palms(data, TONGJI)[:40:2]
    return [[whole(read_image(image)) for image in (p.enrolled[0], p.probes[0])] for p in palms]


def not_palms():
    rng, (y, x) = np.random.default_rng(0), np.indices((480, 640))
    images = [np.full((480, 640), level) for level in (0, 60, 128, 255)]
    images += [rng.normal(128, spread, (SIZE, SIZE)) for spread in (3, 30)]
    images += [128 + pattern(rng, sigma, 15) for sigma in (1, 2, 4)]
    for period in (20, 35, 55):
        images += [128 + 30 * np.sin(2 * np.pi * axis / period) for axis in (x, y, x + y)]
        images.append(170 - 60 * ((x % period < 5) | (y % period < 5)))
    names = ("text", "page", "camera", "coins", "moon", "brick", "grass", "gravel")
    images += [getattr(skimage.data, name)() for name in names]
    images += [cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) for photo in load_sample_images().images]
    return [np.clip(image, 0, 255).astype(np.uint8) for image in images]


def test_members_match_and_strangers_do_not(sample, recogniser):
    gallery = gallery_of(sample(seed) for seed in range(4))
    for seed in range(7):
        decision = recogniser.identify(sample(seed, 1), gallery)
        assert (decision.best.palm.person if decision.matched else None) == (
            seed if seed < 4 else None
        )


def test_another_hand_gains_nothing_from_the_last_photographs_shortlist(sample, recogniser):
    gallery = gallery_of(sample(seed) for seed in range(4))
    for before, seed in product((0, 5), (0, 1, 5)):
        last = recogniser.identify(sample(before, 1), gallery)
        decision = recogniser.identify_again(sample(seed, 1), gallery, last)
        assert [one.palm.person for one in decision.passing] == [seed] * (seed < 4)


@pytest.mark.parametrize("left", [False, True])
@pytest.mark.parametrize("angle", [45, 90, 160, 250, 300])
def test_either_hand_matches_at_any_rotation(recogniser, left, angle):
    upright, turned = (
        load_extractor().extract(Hand(5, left).show(showing, angle=turn))
        for showing, turn in enumerate((0, angle))
    )
    assert recogniser.same_palm(turned, upright.template)


def test_putting_a_palm_again_replaces_it(sample, recogniser):
    gallery = gallery_of([sample(1)])
    assert recogniser.identify(sample(1, 1), gallery).matched
    gallery.put(Palm(0, 0, (sample(2).template,)))
    assert not recogniser.identify(sample(1, 1), gallery).matched


def test_what_is_not_a_palm_never_matches(crops, recogniser):
    extractor = load_extractor()
    gallery = gallery_of(extractor.describe(first) for first, _ in crops)
    for image in not_palms():
        probes = [extractor.describe(whole(image))]  # even if the quality check let it through
        for cropped in (False, True):
            with suppress(RetryError):
                probes.append(extractor.extract(image, cropped=cropped))
        assert not any(recogniser.identify(probe, gallery).matched for probe in probes)


def test_a_hand_that_has_not_moved_matches(crops, recogniser):
    describe, rng = load_extractor().describe, np.random.default_rng(0)
    for crop, _ in crops:
        palm = Palm(0, 0, (describe(crop).template,))
        for again in (crop, held_still(crop, rng), whole(np.roll(crop.pixels, (3, -5), (0, 1)))):
            assert recogniser.score(describe(again), palm) > 2 * threshold(1)


def test_the_very_photograph_that_was_enrolled_matches_well(sample, recogniser):
    assert recogniser.score(sample(1), Palm(0, 0, (sample(1).template,))) > 3 * threshold(1)


@pytest.mark.parametrize("change", [other_light, other_pose])
def test_a_member_is_known_under_another_light_or_pose(crops, recogniser, change):
    describe, rng = load_extractor().describe, np.random.default_rng(0)
    gallery = gallery_of(describe(first) for first, _ in crops)
    decisions = [recogniser.identify(describe(change(later, rng)), gallery) for _, later in crops]
    found = [one.best.palm.id == index for index, one in enumerate(decisions) if one.matched]
    assert all(found)
    assert len(found) >= 17


def test_a_pattern_is_taken_out_before_the_forest_is_asked(crops):
    """It gives strangers a member's evidence, wherever it lies."""
    describe, rng = load_extractor().describe, np.random.default_rng(1)
    overlay = pattern(rng, 1, 3)
    samples = [describe(overlaid(first, slid(overlay, rng, 6))) for first, _ in crops]
    pairs = [(one, other.template) for one, other in pairwise(samples)]
    unguarded = [follow(start(one, other)).evidence for one, other in pairs]
    guarded = [compare(one, Palm(0, 0, (other,))).pursued.evidence for one, other in pairs]
    assert max(unguarded) > 0.4
    assert max(guarded) < 0.15


@pytest.mark.parametrize(("sigma", "strength"), [(1.5, 2), (0.8, 4), (1.5, 4), (3, 3)])
def test_a_shared_pattern_lets_no_stranger_into_a_gallery_of_one(
    crops, recogniser, sigma, strength
):
    overlay = pattern(np.random.default_rng(1), sigma, strength)
    samples = [load_extractor().describe(overlaid(first, overlay)) for first, _ in crops]
    pairs = [(one, other) for index, one in enumerate(samples) for other in samples[:index]]
    assert not any(recogniser.same_palm(one, other.template) for one, other in pairs)


def test_nor_does_a_faint_pattern_that_lies_at_an_unknown_place(crops, recogniser):
    rng = np.random.default_rng(1)
    faint = pattern(rng, 1.5, 2)
    samples = [
        load_extractor().describe(overlaid(first, slid(faint, rng, 6))) for first, _ in crops
    ]
    pairs = [(one, other) for index, one in enumerate(samples) for other in samples[:index]]
    assert not any(recogniser.same_palm(one, other.template) for one, other in pairs)


def test_a_pattern_on_the_sensor_lets_no_stranger_in(data, recogniser):
    """It is fixed to the frame, so it lies differently in each crop."""
    noise = cv2.GaussianBlur(np.random.default_rng(2).normal(size=(768, 1024)), (0, 0), 3.5)
    frames = [read_image(palm.images[0]) for palm in list_palms(data, COEP)[:25]]
    frames = [np.clip(frame + 3 * noise / noise.std(), 0, 255).astype("u1") for frame in frames]
    samples = [load_extractor().extract(frame) for frame in frames]
    pairs = [(one, other) for index, one in enumerate(samples) for other in samples[:index]]
    assert not any(recogniser.same_palm(one, other.template) for one, other in pairs)
