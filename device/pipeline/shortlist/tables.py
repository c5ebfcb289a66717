"""A probe as look-up tables: at each point of a lattice, how well it suits any four signs there.

A sketch keeps only the signs of its filters. The probe's own responses are known in full, so a
strong crease counts for more than a faint one, and what is not skin for nothing.
"""

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Grey, Mask
from device.pipeline.filters import mean_within
from device.pipeline.kernel import kernel
from device.pipeline.locate.crop import SIZE
from device.pipeline.texture.code import (
    ORIENTATIONS,
    PADDED,
    SILENCE,
    Spectrum,
    filter_bank,
    mean_power,
)

SIDE = 50  # points of the lattice. They are 3.2 px apart, which is half a sketch's spacing.
# Shorter than a sketch's. The two still agree, and blotches under the skin reach this one less.
WAVELENGTH = 11.0
ENTRIES = 16  # of a table: one for each four signs
POINT = 2 * ENTRIES  # bytes: a table for the even orientations, and one for the odd
NEUTRAL, HIGHEST = 3, 7  # entries: one that says nothing, and one of which 32 still fit a byte
STRONGEST = 2.0  # times the neighbourhood's RMS response: no crease counts for more
NEIGHBOURHOOD = 9  # points
EVENNESS = 0.1  # the whole crop's share in that RMS, so that smooth skin stays faint

_PITCH = PADDED / SIDE
_BANK = filter_bank(WAVELENGTH, 0.4, 0.65, SIDE, -0.5)  # the middle point is the crop's centre
_FIRST = (SIZE - 1 - PADDED) / 2
_TO_CROP = np.array([[_PITCH, 0, _FIRST], [0, _PITCH, _FIRST]])
# A table's four orientations are these bits of an entry's index, which are set for a dark line.
_BITS = np.array([0, 2, 1, 3])
_SIGNS = np.where(np.arange(ENTRIES) >> _BITS[:, None] & 1, -1, 1).astype(np.float32)


def tables_of(spectrum: Spectrum, skin: Mask) -> Grey:
    """SIDE × SIDE × POINT bytes, flat."""
    responses = (spectrum.lowest(SIDE).view(np.complex64) * _BANK).view(np.float32)
    for pair in responses:
        cv2.idft(pair, pair)
    how = cv2.WARP_INVERSE_MAP | cv2.INTER_NEAREST
    seen = np.asarray(cv2.warpAffine(skin.view(np.uint8), _TO_CROP, (SIDE, SIDE), flags=how))
    power = mean_power(responses)
    around = np.asarray(cv2.blur(power, (NEIGHBOURHOOD, NEIGHBOURHOOD)), np.float32)
    around += EVENNESS * mean_within(power, seen) + SILENCE**2
    return _tables(responses, np.asarray(seen / np.sqrt(around), np.float32))


@kernel("u1[::1](f4[:, :, :, ::1], f4[:, ::1])", fastmath=True)
def _tables(responses: Floats, gains: Floats) -> Grey:
    count, most = SIDE * SIDE * 2, np.float32(STRONGEST)
    flat, scale = responses.reshape(ORIENTATIONS // 2, count), gains.reshape(SIDE * SIDE)
    strengths = np.empty_like(flat)
    for way in range(ORIENTATIONS // 2):
        for table in range(count):
            strengths[way, table] = min(max(flat[way, table] * scale[table // 2], -most), most)
    entries = np.empty((ENTRIES, count), np.uint8)
    for entry in range(ENTRIES):
        for table in range(count):
            total = np.float32(NEUTRAL + 0.5)
            for way in range(ORIENTATIONS // 2):
                total += _SIGNS[way, entry] * strengths[way, table]
            entries[entry, table] = np.int32(min(max(total, np.float32(0)), np.float32(HIGHEST)))
    return np.ascontiguousarray(entries.T).reshape(count * ENTRIES)
