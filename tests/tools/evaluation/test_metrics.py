import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from sklearn.metrics import roc_curve, top_k_accuracy_score

from tools.evaluation import metrics
from tools.evaluation.rates import Rate

seeds = st.integers(0, 2**32 - 1)
tied_scores = st.lists(st.integers(-5, 5), min_size=1, max_size=60).map(
    lambda s: np.array(s, float)
)


def roc(mated, non_mated):
    labels = np.r_[np.ones(len(mated)), np.zeros(len(non_mated))]
    return roc_curve(labels, np.r_[mated, non_mated], drop_intermediate=False)


@given(seeds)
def test_the_cmc_agrees_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    scores, mates = random.random((30, 6)), random.integers(6, size=30)
    for k, rate in enumerate(metrics.cmc(metrics.ranks(scores, mates), 5), 1):
        assert rate.count == top_k_accuracy_score(
            mates, scores, k=k, labels=range(6), normalize=False
        )


@given(tied_scores)
def test_a_tie_counts_against_the_probe_as_in_scipy(scores):
    rows = np.tile(scores, (len(scores), 1))
    assert np.array_equal(
        metrics.ranks(rows, np.arange(len(scores))), stats.rankdata(-scores, "max")
    )


def test_a_palm_that_was_not_scored_is_found_at_no_rank():
    ranks = metrics.ranks(np.array([[-np.inf, 1.0], [-np.inf, -np.inf]]), np.array([0, 0]))
    assert metrics.cmc(ranks, 2) == [Rate(0, 2), Rate(0, 2)]


@given(tied_scores, tied_scores)
def test_the_det_agrees_with_scikit_learn(mated, non_mated):
    _, false_matches, false_non_matches = metrics.det(mated, non_mated)
    fpr, tpr, _ = roc(mated, non_mated)
    assert false_matches[::-1] / len(non_mated) == pytest.approx(fpr)
    assert false_non_matches[::-1] / len(mated) == pytest.approx(1 - tpr)


@given(seeds)
def test_the_eer_agrees_with_scipy_on_scikit_learns_roc(seed):
    random = np.random.default_rng(seed)
    mated, non_mated = random.normal(2, 1, 1000), random.normal(0, 1, 3000)
    fpr, tpr, _ = roc(mated, non_mated)
    wanted = optimize.brentq(lambda x: 1 - x - np.interp(x, fpr, tpr), 0, 1)
    point = metrics.equal_error(mated, non_mated)
    assert point.mean == pytest.approx(wanted, abs=1e-3)
    assert point.span()[0] < point.mean < point.span()[1]


def test_the_eer_at_its_extremes():
    low, high = np.zeros(4), np.ones(4)
    assert metrics.equal_error(high, low).mean == 0
    assert metrics.equal_error(low, low).mean == 0.5
    assert metrics.equal_error(low, high).mean == 1
    assert metrics.equal_error(low, np.zeros(0)) is None


@given(tied_scores, tied_scores, st.sampled_from([0.1, 0.3, 0.5]))
def test_an_operating_point_is_the_best_within_its_rate(mated, non_mated, rate):
    non_mated = np.tile(non_mated, 30)
    point = metrics.at_false_positive_rate(mated, non_mated, rate)
    fpr, tpr, _ = roc(mated, non_mated)
    assert point.false_positives.share <= rate
    assert point.false_negatives.share == pytest.approx(1 - tpr[fpr <= rate].max())


def test_no_rate_is_given_that_the_sample_cannot_support():
    assert metrics.at_false_positive_rate(np.ones(9), np.zeros(2999), 0.001) is None
    point = metrics.at_false_positive_rate(np.array([1, -np.inf]), np.zeros(3000), 0.001)
    assert (point.false_positives, point.false_negatives) == (Rate(0, 3000), Rate(1, 2))


@pytest.mark.parametrize(("count", "total"), [(0, 10), (3, 291), (1999, 2000), (7, 7)])
def test_intervals_agree_with_scipy(count, total):
    wanted = stats.binomtest(count, total).proportion_ci(method="exact")
    assert Rate(count, total).interval() == pytest.approx((wanted.low, wanted.high), abs=1e-9)
