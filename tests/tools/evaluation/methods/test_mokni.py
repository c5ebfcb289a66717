import cv2
import numpy as np
import onnxruntime
import pytest
from skl2onnx import to_onnx

from device.pipeline.locate.crop import whole
from tools.evaluation.methods.mokni import TREES, identity_forest, line_matrices
from tools.research.datasets import TONGJI, list_palms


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


def crops(paths):
    return [whole(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in paths]


def test_columns_go_by_line_and_then_by_sorted_label(data):
    palms = list_palms(data, TONGJI)[:4]
    enrolled = crops(path for palm in palms for path in palm.images[:2])
    labels = np.repeat([7, 3, 9, 5], 2)
    training, probing = line_matrices(enrolled, labels, crops(palm.images[2] for palm in palms))
    assert training.shape == (8, 12)
    assert probing.reshape(4, 3, 4).sum(axis=1).argmin(axis=1).tolist() == [2, 0, 3, 1]


def test_a_training_row_is_left_out_of_its_own_mean_except_as_published(data):
    two = crops(list_palms(data, TONGJI)[0].images[:2])
    training, _ = line_matrices(two, [0, 0], [])
    _, against_the_other = line_matrices(two[1:], [0], two[:1])
    np.testing.assert_allclose(training[:1], against_the_other, atol=1e-5)
    np.testing.assert_array_equal(*line_matrices(two, [0, 0], two, as_published=True))
