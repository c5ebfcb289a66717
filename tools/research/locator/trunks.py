"""The pretrained parts, taken from the wheel of mediapipe 0.10.14 (Google, Apache-2.0)."""

from pathlib import Path
from zipfile import ZipFile

from tools.research.locator.convert import Converter

# The networks learnt from colour, and grey is shown to them in the colour of skin. The detector
# leans on that: on plain grey its own answer is wrong for two hands in three among clutter.
DETECTOR_TINT = (0.8, 0.8, 0.85), (0.19, 0.0, -0.03)
LANDMARK_TINT = (1.0, 0.85, 0.75), (0.0, 0.0, 0.0)


def finder_trunk(wheel: Path) -> bytes:
    """The palm detector, as far as its features for large palms, and its own log-odds of one."""
    network = Converter(_read(wheel, "palm_detection/palm_detection_lite"), DETECTOR_TINT)
    layers = network.layers("PRELU", (12, 12, 256))
    opinion = network.layers("CONV_2D", (12, 12, 6))[-1]
    return network.export({"shallow": layers[3], "deep": layers[-1], "opinion": opinion})


def refiner_trunk(wheel: Path) -> bytes:
    """The landmark network without its answers: the features at each of its scales."""
    network = Converter(_read(wheel, "hand_landmark/hand_landmark_lite"), LANDMARK_TINT)
    shapes = [(56, 56, 16), (28, 28, 24), (14, 14, 48), (14, 14, 64), (7, 7, 112)]
    outputs = {f"features{shape[2]}": network.layers("ADD", shape)[-1] for shape in shapes}
    return network.export(outputs | {"summary": network.layers("MEAN", (672,))[-1]})


def labeller(wheel: Path) -> bytes:
    """The larger landmark network, whole and in colour. It does not ship."""
    network = Converter(_read(wheel, "hand_landmark/hand_landmark_full"))
    return network.export({"landmarks": network.names[network.graph.Outputs(0)]})


def _read(wheel: Path, name: str) -> bytes:
    with ZipFile(wheel) as archive:
        return archive.read(f"mediapipe/modules/{name}.tflite")
