"""The surface's slopes, from how its brightness changes with the side that it is lit from.

The difference between opposite lights, divided by their sum, is free of the picture on the surface.
What a flat sheet would also give is then fitted and taken off.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from device.capture.relief.frames import DIRECTIONS, SIZE, Patches
from device.pipeline.arrays import Floats, Mask

CELLS = 32  # across the crop
SMOOTHING = 1.5  # samples, so about 1.5 mm: above the noise, and still sharp enough for a fold
CLIPPED = 0.95  # of white
FLICKER_DEGREE = 4  # follows most of a period of flicker down the crop's rows
# A palm's own arch also runs along the rows. So bands are fitted in full only once the room is
# several times as bright as the ring.
FLICKER_WEIGHT = 0.015
NEGLIGIBLE = 0.02  # a smaller term of the fit is hardly used, so it takes nothing from the relief
FAINT = 0.04  # noise alone makes frames differ by up to half of this, and is no mismatch
# A hand that drifts through bands of flicker makes them differ too: by this much, times the square
# of the room's share of the light.
DRIFTING_BANDS = 0.3
PLANE_WEIGHT = 100  # so the plane is always fitted in full


def coordinates(size: int) -> Floats:
    """2 × size × size: u to the crop's right and v downwards, each from -1 to 1."""
    line = (np.arange(size, dtype=np.float32) + 0.5) * 2 / size - 1
    return np.array(np.meshgrid(line, line))


_SAMPLES, _CELLS = coordinates(SIZE), coordinates(CELLS)


@dataclass(frozen=True)
class Slopes:
    # 2 × CELLS × CELLS: how much brighter each cell is when lit from the crop's right than from
    # its left, and from below than from above, as a share of the two together. Zero where unseen.
    field: Floats
    # 2 × 2: the plane that was taken off, as each component's growth along u and v. The lights'
    # nearness gives every surface a positive diagonal, which a hollow lessens.
    plane: Floats
    # CELLS × CELLS: the logarithm of the ring's light on each cell, less its mean. A highlight on
    # glossy paper gives the slopes of a mound, but unlike a mound it is bright.
    brightness: Floats
    seen: Mask  # CELLS × CELLS: skin that no frame overexposed
    room_share: float  # of the light on it
    # How much the frames differ in a way that their lights cannot explain, over how much they
    # differ in the ways that the lights can.
    mismatch: float

    @property
    def strength(self) -> float:
        """The RMS length of the field's vectors."""
        return float(np.sqrt(np.square(self.field).sum() / max(self.seen.sum(), 1)))

    def mirrored(self) -> "Slopes":
        """As the other hand would show them."""
        signs = np.array([-1, 1], np.float32)
        field, plane = (
            self.field[:, :, ::-1] * signs[:, None, None],
            self.plane * np.outer(signs, signs),
        )
        brightness, seen = self.brightness[:, ::-1], self.seen[:, ::-1]
        return replace(self, field=field, plane=plane, brightness=brightness, seen=seen)


def pooled(measurements: Sequence[Slopes]) -> Slopes:
    """The mean of several measurements of one palm, which has less noise."""
    count = np.sum([each.seen for each in measurements], axis=0)
    shares = (1 / np.maximum(count, 1)).astype(np.float32)
    return replace(
        measurements[0],
        field=np.sum([each.field for each in measurements], axis=0) * shares,
        plane=np.mean([each.plane for each in measurements], axis=0),
        brightness=np.sum([each.brightness for each in measurements], axis=0) * shares,
        seen=count > 0,
    )


def measure_slopes(patches: Patches) -> Slopes:
    """Raises ValueError if the lights that were used cannot show slopes along both axes."""
    lights = np.array([_light(lit) for lit in patches.lit], np.float32)
    if np.linalg.matrix_rank(lights) < 3:
        raise ValueError("the frames must be lit from at least three different sides")
    sideways = patches.axes.T @ np.linalg.pinv(lights)[1:] * lights[:, 0].mean()
    unexplained = np.linalg.svd(lights)[0][:, 3:].T  # mixtures of the frames that should cancel
    usable = (patches.skin & (patches.light.max(axis=0) < CLIPPED)).astype(np.float32)
    own = (patches.light - patches.unlit) * usable
    mean = own.mean(axis=0)
    mixtures = np.tensordot(np.vstack([sideways, unexplained]), own, 1)
    cover, room, ring = map(_smooth, (usable, patches.unlit.mean(axis=0) * usable, mean))
    room_share = float(room.sum() / max(room.sum() + ring.sum(), 1e-6))
    ring = np.maximum(ring, room / 20) + np.float32(1e-6)
    field = np.array([_smooth(light) for light in mixtures]) / ring
    # The lights' nearness and imbalance, and a sheet's tilt and even bend, give a plane. It is
    # smoothed just as the field was, or the crop's edges and creases would leave a trace of it.
    plane = np.array([*(_smooth(mean * axis) / ring for axis in _SAMPLES), np.ones_like(ring)])
    picture = ring / (cover + 1e-3)
    errors = _errors(picture, room / ring, plane, patches.axes)
    seen = cover > 0.7
    rest, amounts = _fit(np.concatenate([PLANE_WEIGHT * plane, errors]), field, seen)
    planes = PLANE_WEIGHT * amounts[:, :2]
    powers = np.square(rest).mean(axis=(1, 2)) + np.square(planes).sum(axis=1) / 3
    harmless = FAINT**2 + (DRIFTING_BANDS * room_share**2) ** 2
    mismatch = float(np.sqrt(powers[2:].max(initial=0) / (powers[:2].sum() + harmless)))
    brightness = np.log(picture) * seen
    brightness -= seen * np.float32(brightness.sum() / max(seen.sum(), 1))
    return Slopes(rest[:2], planes[:2], brightness, seen, room_share, mismatch)


def _light(lit: frozenset[str]) -> tuple[float, float, float]:
    """A frame is this much of the whole ring's picture, and of its change along x and y."""
    x, y = (sum(DIRECTIONS[quarter][axis] for quarter in lit) for axis in (0, 1))
    return len(lit) / 4, x / 4, y / 4


def _smooth(light: Floats) -> Floats:
    smooth = cv2.GaussianBlur(light, (0, 0), SMOOTHING)
    return np.asarray(cv2.resize(smooth, (CELLS, CELLS), interpolation=cv2.INTER_AREA), np.float32)


def _errors(picture: Floats, room: Floats, plane: Floats, axes: Floats) -> Floats:
    """The other ways in which a flat sheet can differ between two frames."""
    # A rolling shutter turns what is left of the room's flicker into bands along the image's rows.
    row = (axes[1, 0] * _CELLS[0] + axes[1, 1] * _CELLS[1]) / np.abs(axes[1]).sum()
    bands = np.polynomial.legendre.legvander(row, FLICKER_DEGREE).transpose(2, 0, 1)
    terms = [FLICKER_WEIGHT * room * bands]
    # What registration left of a shift, turn or approach shows the picture's first derivatives,
    # and unequal blur shows its second.
    scale = 10 * (1 + room) / picture
    for x, y, factors in ((1, 0, plane), (0, 1, plane), (2, 0, plane[2:]), (0, 2, plane[2:])):
        terms.append(cv2.Sobel(picture, -1, x, y, ksize=1) * scale * factors)
    return np.concatenate(terms, dtype=np.float32)


def _fit(terms: Floats, field: Floats, seen: Mask) -> tuple[Floats, Floats]:
    """What the terms leave of the field, and how much of each was used: ridge regression."""
    basis = (terms * seen).reshape(len(terms), -1).astype(np.float64)
    values = (field * seen).reshape(len(field), -1)
    gram = basis @ basis.T + NEGLIGIBLE**2 * CELLS**2 * np.eye(len(terms))
    amounts = np.linalg.solve(gram, basis @ values.T).T
    rest = (values - amounts @ basis).reshape(field.shape)
    return rest.astype(np.float32), amounts.astype(np.float32)
