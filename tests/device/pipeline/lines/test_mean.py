import numpy as np

from device.pipeline.lines.curve import no_lines
from device.pipeline.lines.mean import mean_lines
from device.pipeline.lines.trace import trace_lines


def test_the_mean_of_one_is_itself(drawn):
    lines = trace_lines(drawn()[0])
    np.testing.assert_allclose(mean_lines([lines]), lines, atol=0.02)


def test_the_mean_lies_at_the_mean_position_length_and_rotation(drawn):
    lines = trace_lines(drawn()[0])
    points = lines[..., 0] + 1j * lines[..., 1]
    middle = points.mean(axis=1, keepdims=True)
    samples = []
    for sign in (1, -1):
        z = middle + sign * (3 + 2j) + (points - middle) * (1 + sign * 0.03) * np.exp(sign * 0.02j)
        samples.append(np.stack([z.real, z.imag, lines[..., 2]], axis=-1).astype(np.float32))
    np.testing.assert_allclose(mean_lines(samples), lines, atol=0.1)


def test_a_stray_trace_is_left_out_except_as_published(drawn):
    lines = trace_lines(drawn()[0])
    samples = [lines[[1, 2, 0]], lines, lines, lines]
    np.testing.assert_allclose(mean_lines(samples), lines, atol=0.02)
    assert np.abs(mean_lines(samples, as_published=True) - lines).max() > 5


def test_a_line_is_missing_only_if_every_sample_lacks_it(drawn):
    lines = trace_lines(drawn()[0])
    lines[1] = np.nan
    np.testing.assert_allclose(mean_lines([no_lines(), lines]), lines, atol=0.02)
    assert np.isnan(mean_lines([])).all()
