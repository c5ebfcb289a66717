from dataclasses import astuple

import numpy as np
import pytest

from device.models.load import default_model
from device.pipeline.match.calibration import threshold
from device.pipeline.match.comparison import FEATURES
from device.pipeline.match.decision import weigh
from tools.research.default_model import fit_calibration
from tools.research.network import fit_network
from tools.training.fit import (
    FOREST_SHARE,
    calibrated,
    examples,
    export,
    fit_forest,
    network_of,
    tightened,
)
from tools.training.table import ROW, Table


def strangers(evidence, source="camera", searched=100):
    rows = np.zeros(2 * len(evidence), ROW)
    rows["features"][:, 0] = np.r_[evidence, np.zeros_like(evidence)]
    rows["rank"][len(evidence) :] = 1
    rows["source"], rows["searched"] = source, searched
    return Table(rows)


def test_onnx_agrees_with_scikit_learn():
    table = Table(Table.reference().rows[::20])
    forest, network = fit_forest(table), fit_network(table)
    exported = export(forest, network.to_graph())
    trees = forest.predict_proba(table.features)[:, 1]
    layers = network.layers.predict_proba(network.inputs(table.features))[:, 1]
    for document in exported, export(forest, network_of(exported)):
        votes = calibrated(document, default_model().calibration).votes(table.features)
        np.testing.assert_allclose(votes, (trees + 2 * layers) / 3, atol=1e-4)


def test_the_forest_or_the_network_can_refuse_by_itself():
    for vote in FOREST_SHARE, 1 - FOREST_SHARE:
        assert default_model().calibration.score(weigh(1, vote)) < threshold(1)


def test_a_weak_member_whom_a_pattern_would_explain_is_not_fitted_but_such_a_stranger_is():
    rows = np.zeros(4, ROW)
    rows["genuine"] = True, False, True, True
    rows["features"][:, 0] = 0.25, 0.25, 0.25, 0.5
    rows["features"][:, FEATURES.index("unshared_evidence")] = 0.0625, 0.0625, 0.25, 0.0625
    np.testing.assert_array_equal(examples(Table(rows))[0], rows["features"][1:])


def test_the_shipped_calibration_is_that_of_the_shipped_comparisons():
    fitted = fit_calibration(Table.reference())
    assert astuple(fitted) == pytest.approx(astuple(default_model().calibration))


@pytest.mark.parametrize("seed", range(3))
def test_a_score_means_a_rate(seed):
    comparisons = np.random.default_rng(seed).exponential(0.01, (4000, 100))
    calibration = fit_calibration(strangers(comparisons.max(axis=1)))
    true_score = -np.log10(np.exp(-0.15 / 0.01))
    assert calibration.score(0.15) == pytest.approx(true_score, rel=0.08)


def test_a_site_can_tighten_the_calibration_but_never_loosen_it():
    default, spread = default_model().calibration, np.linspace(0, 0.02, 300)
    assert tightened(default, strangers(spread)) == default
    assert tightened(default, strangers(spread + 0.15)).score(0.3) < default.score(0.3)


def test_a_few_duplicates_do_not_move_a_sites_calibration():
    default = default_model().calibration
    assert tightened(default, strangers(np.r_[np.full(140, 0.05), np.full(10, 0.6)])) == default
