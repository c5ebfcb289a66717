import numpy as np
import pytest

from tools.evaluation.rates import Rate
from tools.reports.field.stats import by_person, rate_figures


def test_the_interval_by_person_holds_the_true_rate_where_the_plain_one_mostly_fails():
    luck, who = np.random.default_rng(0), np.repeat(np.arange(30), 40)
    held = np.zeros(2)
    for _ in range(200):
        failed = luck.random(len(who)) < luck.beta(0.5, 4.5, 30)[who]  # a tenth, on average
        both = rate_figures(Rate(failed.sum(), len(who))), by_person(failed, who)
        held += [one["low"] < 0.1 < one["high"] for one in both]
    assert held[0] < 130
    assert held[1] > 180


def test_the_interval_by_person_is_never_narrower_than_the_plain_one():
    failed = np.tile([True, False, False, False], 10)
    even = by_person(failed, np.repeat(np.arange(-5, 5), 4))
    assert (even["low"], even["high"]) == pytest.approx(Rate(10, 40).interval())


def test_there_is_none_without_an_error_or_a_second_person():
    assert by_person(np.array([False, False]), np.array([1, 2])) is None
    assert by_person(np.array([True, False]), np.array([1, 1])) is None
    assert by_person(np.zeros(0, bool), np.zeros(0, int)) is None
