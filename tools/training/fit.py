"""Fits the forest to a table of comparisons, and joins it to a network and a calibration."""

from dataclasses import replace

import numpy as np
import onnx
from joblib import parallel_config
from onnx.helper import make_node
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType
from sklearn.ensemble import ExtraTreesClassifier

from device.pipeline.arrays import Floats
from device.pipeline.match.calibration import Calibration, threshold
from device.pipeline.match.comparison import FEATURES
from device.pipeline.match.decision import VOTED_EVIDENCE, weigh
from device.pipeline.match.model import Model
from device.pipeline.recipe import RECIPE
from tools.training.table import Table, View

SOUND_CAMERA_WEIGHT = 4  # of a member, against one behind a faulty camera or a pattern
STRANGER_WEIGHT = 20  # where members and strangers look alike, the door stays shut
DRIFTING_WEIGHT = 5  # less, as patterns that turn with a crop are far commoner here than at a door
# Just under what a match needs. Weaker strangers cannot pass, and would only teach the forest to
# refuse the weakest members who can.
FITTED_EVIDENCE = 0.21
FITTED_RIGID_EVIDENCE = 0.3
FOREST_SHARE = 1 / 3  # of a vote, and enough to refuse by itself. The network has the rest.
NETWORK_VOTES = "network votes"  # their name in an ONNX document
SLACK = 0.03  # of a vote
TAIL = 0.1  # the strongest share of strangers' searches, to which the tail is fitted
LEAST_SEARCHES = 100  # of one camera, to say where its tail starts


def examples(table: Table) -> tuple[Floats, np.ndarray, np.ndarray]:
    """The features, labels and weights that both the forest and the network are fitted to."""
    # A weak member whom a pattern would explain can look like a stranger with similar lines behind
    # a faint one. Such strangers are rare in the table's small galleries, and would be outweighed.
    explained = table["features"][:, FEATURES.index("unshared_evidence")] < VOTED_EVIDENCE
    least = np.where(table["genuine"] & explained, FITTED_RIGID_EVIDENCE, FITTED_EVIDENCE)
    table = table.where(table.evidence >= least)
    sound = np.isin(table["view"], (View.AS_CAPTURED, View.OTHER_CAMERAS))
    member = np.where(sound, SOUND_CAMERA_WEIGHT, 1)
    stranger = np.where(table["view"] == View.SHARED_PATTERN, DRIFTING_WEIGHT, STRANGER_WEIGHT)
    return table.features, table["genuine"], np.where(table["genuine"], member, stranger)


def fit_forest(table: Table, seed: int = 0) -> ExtraTreesClassifier:
    """Random split points give a smoother vote than the best ones, and turn fewer members away."""
    forest = ExtraTreesClassifier(
        n_estimators=60, min_samples_leaf=2, max_leaf_nodes=400, max_features=28, random_state=seed
    )
    with parallel_config("threading", n_jobs=-1):  # the trees are the same on any number of cores
        return forest.fit(*examples(table))


def passes(table: Table, votes: np.ndarray, calibration: Calibration) -> np.ndarray:
    """Whether each comparison would match in a small gallery, with no runners-up."""
    weighed = np.array([weigh(*pair) for pair in zip(table.evidence, votes, strict=True)])
    return weighed >= calibration.evidence(threshold(1))


def tail_starts(table: Table) -> dict[str, tuple[float, float]]:
    """For each camera: the evidence at which its tail starts, and the score that this deserves."""
    strangers = table.captured_strangers
    best = strangers.where(strangers["rank"] == 0)
    starts = {}
    for source in np.unique(best["source"]):
        own = best.where(best["source"] == source)
        if len(own) >= LEAST_SEARCHES:
            score = np.log10(own["searched"].mean() / TAIL)
            starts[str(source)] = float(np.quantile(own.evidence, 1 - TAIL)), float(score)
    return starts


def tightened(calibration: Calibration, table: Table) -> Calibration:
    """The same scale, moved up if strangers in the table come closer than it expects."""
    origins = [start - score * calibration.decade for start, score in tail_starts(table).values()]
    return replace(calibration, origin=max([calibration.origin, *origins]))


def export(forest: ExtraTreesClassifier, network: onnx.GraphProto) -> bytes:
    """A document that gives the weighted mean of the two votes."""
    document = convert_sklearn(
        forest,
        name="genuine or stranger",
        initial_types=[("features", FloatTensorType([None, forest.n_features_in_]))],
        options={"zipmap": False},
        target_opset={"": 17, "ai.onnx.ml": 3},
    )
    del document.graph.output[0]  # the label
    mean = [
        make_node("Sub", ["forest probabilities", NETWORK_VOTES], ["difference"]),
        make_node("Mul", ["difference", "forest share"], ["pull"]),
        make_node("Add", [NETWORK_VOTES, "pull"], ["probabilities"]),
    ]
    return _joined(_prefixed(document, "forest "), network, mean, {"forest share": FOREST_SHARE})


def network_of(exported: bytes) -> onnx.GraphProto:
    """The network that `export` was given."""
    extractor = onnx.utils.Extractor(onnx.load_from_string(exported))
    return extractor.extract_model(["features"], [NETWORK_VOTES]).graph


def stricter_of(one: bytes, other: bytes) -> bytes:
    """A document that runs two exported ones. `one` can only lower the vote of `other`.

    It must be lower by SLACK to do so. Any two forests differ by chance, and the plain lesser of
    their votes would turn away more of the members who come from another camera.
    """
    first = _prefixed(onnx.load_from_string(one), "one ")
    second = _prefixed(onnx.load_from_string(other), "two ")
    lesser = [
        make_node("Add", ["one probabilities", "slack"], ["lenient"]),
        make_node("Min", ["lenient", "two probabilities"], ["probabilities"]),
    ]
    return _joined(first, second.graph, lesser, {"slack": SLACK})


def _prefixed(document: onnx.ModelProto, prefix: str) -> onnx.ModelProto:
    return onnx.compose.add_prefix(document, prefix, rename_inputs=False)


def _joined(
    document: onnx.ModelProto,
    other: onnx.GraphProto,
    last: list[onnx.NodeProto],
    constants: dict[str, float],
) -> bytes:
    """Runs both graphs on the same features. The `last` nodes make one vote of their two."""
    graph = document.graph
    graph.node.extend([*other.node, *last])
    graph.initializer.extend(other.initializer)
    graph.value_info.extend(other.output)  # `network_of` can cut only at a declared value
    for name, value in constants.items():
        graph.initializer.append(onnx.numpy_helper.from_array(np.array(value, np.float32), name))
    graph.output[0].name = "probabilities"
    return bytes(document.SerializeToString())


def calibrated(exported: bytes, calibration: Calibration) -> Model:
    document = onnx.load_from_string(exported)
    notes = {"recipe": str(RECIPE), "calibration": calibration.to_json()}
    onnx.helper.set_model_props(document, notes)
    return Model(document.SerializeToString())
