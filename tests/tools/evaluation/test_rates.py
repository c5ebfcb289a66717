import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from tools.evaluation.rates import Rate


@given(st.integers(0, 50), st.integers(1, 5000))
def test_the_interval_is_scipys_exact_one(count, rest):
    expected = binomtest(count, count + rest).proportion_ci()
    assert Rate(count, count + rest).interval() == pytest.approx(tuple(expected), abs=1e-9)


def test_a_rate_is_written_with_its_count_and_interval():
    assert str(Rate(0, 1500) + Rate(0, 2500)) == "0 of 4,000 = 0% (0–0.0922%)"
