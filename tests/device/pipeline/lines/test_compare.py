import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from device.pipeline.lines.compare import LINE_FEATURES, line_distances, line_features
from device.pipeline.lines.curve import LINES_SHAPE, moved, no_lines
from device.pipeline.lines.overlap import MEASURES, WEIGHTS
from device.pipeline.lines.trace import trace_lines


def named(*arguments):
    return dict(zip(LINE_FEATURES, line_features(*arguments), strict=True))


def test_a_palm_is_at_no_distance_from_itself(drawn):
    lines = trace_lines(drawn()[0])
    assert line_features(lines, lines)[:-1].max() < 2e-3


def test_an_affine_takes_the_mean_to_the_probe(drawn):
    mean = trace_lines(drawn()[0])
    affine = np.array([[0.99, -0.1, 9], [0.1, 0.99, 2]], np.float32)
    assert named(moved(mean, affine), mean)["heart_turn"] == pytest.approx(0.1, abs=0.03)
    assert line_features(moved(mean, affine), mean, affine)[:-1].max() < 2e-3


def test_a_line_cut_short_still_matches(drawn):
    mean = trace_lines(drawn()[0])
    crop, _ = drawn()
    crop.skin[:, 100:] = False
    cut, stranger = named(trace_lines(crop), mean), named(trace_lines(drawn(1)[0]), mean)
    assert cut["heart_length"] > 0.2
    assert cut["heart_offset"] < 1.5
    assert cut["heart_shape"] < stranger["heart_shape"]


def test_a_shifted_palm_is_nearest_to_its_own_lines(drawn):
    means = np.array([trace_lines(drawn(seed)[0]) for seed in range(8)])
    probes = np.array([trace_lines(drawn(seed, (4, -3))[0]) for seed in range(8)])
    assert line_distances(probes, means).sum(axis=1).argmin(axis=1).tolist() == list(range(8))


def test_a_batch_gives_what_single_comparisons_give(drawn):
    lines = np.array([no_lines(), *(trace_lines(drawn(seed)[0]) for seed in range(2))])
    distances = line_distances(lines[1:], lines)
    for p, m in np.ndindex(2, 3):
        measures = line_features(lines[1 + p], lines[m])[:-2].reshape(3, -1)[:, : len(MEASURES)]
        np.testing.assert_allclose(distances[p, :, m], measures @ WEIGHTS, atol=1e-5)


def test_a_missing_line_is_counted_and_is_no_evidence_of_a_match(drawn):
    lines = trace_lines(drawn()[0])
    assert named(no_lines(), lines)["lines_missing"] == 3
    assert named(no_lines(), no_lines())["lines_distance"] > 1


def test_lines_read_from_bytes_compare_alike(drawn):
    lines = trace_lines(drawn()[0])
    stored = np.frombuffer(lines.tobytes(), np.float32).reshape(LINES_SHAPE)
    assert (line_features(stored, stored) == line_features(lines, lines)).all()


any_lines = arrays(np.float32, LINES_SHAPE, elements=st.floats(-60, 60, width=32) | st.just(np.nan))


@given(any_lines, any_lines)
def test_features_and_distances_are_always_finite(probe, mean):
    assert np.isfinite(line_features(probe, mean)).all()
    for as_published in (False, True):
        assert np.isfinite(line_distances(probe[None], mean[None], as_published)).all()
