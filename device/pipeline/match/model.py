"""The genuine-or-stranger vote with its calibration: one ONNX document.

The vote is a weighted mean of a random forest's and a small network's.
"""

import numpy as np
import onnxruntime

from device.pipeline.arrays import Floats
from device.pipeline.match.calibration import Calibration
from device.pipeline.recipe import RECIPE


class ModelError(ValueError):
    """The model is damaged or of another recipe, or was given what it cannot judge."""


class Model:
    def __init__(self, document: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # further threads spin between calls
        try:
            self._voters = onnxruntime.InferenceSession(document, options, ["CPUExecutionProvider"])
            notes = self._voters.get_modelmeta().custom_metadata_map
            recipe = int(notes["recipe"])
            self.calibration = Calibration.from_json(notes["calibration"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ModelError(f"the model is damaged: {error}") from error
        if recipe != RECIPE:
            raise ModelError(f"a model of recipe {recipe}, where this version uses {RECIPE}")
        self._document = document

    def to_bytes(self) -> bytes:
        return self._document

    def votes(self, features: Floats) -> Floats:
        """For each row of features, the vote for "genuine", from 0 to 1."""
        if not np.isfinite(features).all():  # the forest would vote on a NaN as on any number
            raise ModelError("a comparison is not finite")
        (shares,) = self._voters.run(["probabilities"], {"features": features})
        return np.clip(shares[:, 1], 0, 1)
