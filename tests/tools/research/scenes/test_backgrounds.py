from tools.research.scenes.backgrounds import FITTED, UNSEEN


def test_no_photograph_is_both_fitted_on_and_measured_on():
    assert {name for *_, name in FITTED}.isdisjoint(name for *_, name in UNSEEN)
