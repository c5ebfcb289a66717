import numpy as np
import onnxruntime
import pytest
from skl2onnx import to_onnx

from tools.evaluation.methods.forest import TREES, identity_forest


@pytest.mark.parametrize("as_published", [True, False])
def test_the_identity_forest_exports_to_onnx_at_50_palms(as_published):
    random = np.random.default_rng(0)
    palms = random.normal(size=(50, 1, 100 + 3 * 50))  # the grid, and three distances to each palm
    images = (palms + random.normal(scale=0.5, size=(50, 10, palms.shape[2]))).astype(np.float32)
    enrolled, probes = np.concatenate(images[:, :7]), np.concatenate(images[:, 7:])
    forest = identity_forest(palms.shape[2], as_published=as_published)
    forest.fit(enrolled, np.repeat(np.arange(50), 7))

    exported = to_onnx(forest, enrolled[:1], options={"zipmap": False}).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    labels, votes = onnxruntime.InferenceSession(exported, options).run(None, {"X": probes})

    assert len(forest.estimators_) == TREES == 250
    assert votes == pytest.approx(forest.predict_proba(probes), abs=1e-5)
    assert np.array_equal(labels, np.repeat(np.arange(50), 3))
