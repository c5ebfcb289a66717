"""The proof that this reader tells skin from paper: its quarters, a palm, and a flat sheet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from device.capture.ambient import illumination, middle
from device.capture.checks.reader import Check, Prompt, Reader, skipped
from device.capture.flash import REFERENCES, halves
from device.capture.light import NONE
from device.capture.patch import Square
from device.capture.photographs import PalmFlash
from device.capture.relief.check import Relief, Surface
from device.capture.relief.frames import DIRECTIONS, LitFrame, cut_in_place
from device.capture.relief.slopes import CLIPPED, coordinates
from device.outputs.settings import QUARTERS
from device.pipeline.arrays import Floats
from device.pipeline.locate.crop import whole
from device.pipeline.retry import RetryError

NAMES = ("quarters", "palm", "sheet")
IN_A_ROW = 3  # flashes that must agree, so that no lucky one decides
FLATTER = 0.6  # the sheet's relief, as a share of the palm's, must be under this
DARKEST_SHEET = 0.5  # of the palm's light: with less, there is nothing in its place
BALANCE = (0.7, 1.3)  # each quarter's light over their mean; a sheet tilted by 20° adds 0.1
DEAD = 0.2
MOST_DEGREES = 30.0  # between where a quarter's light comes from and where it should


@dataclass(frozen=True)
class _Palm:
    relief: Relief
    corners: Floats
    ring: float  # the light that the whole ring gets back from it


def check_ring(reader: Reader, pins: Mapping[str, int]) -> Iterator[Check]:
    """The checks of NAMES. The quarters are judged on the sheet, whose shape is known."""
    check, palm = _check_palm(reader)
    if palm is None:
        yield from (skipped("quarters", "palm"), check, skipped("sheet", "palm"))
        return
    sheet = _check_sheet(reader, palm)
    quarters = _check_quarters(reader, pins) if sheet.ok else skipped("quarters", "sheet")
    if quarters.ran and not quarters.ok and not check.ok:
        check = skipped("palm", "quarters")
    yield from (quarters, check, sheet)


def _check_palm(reader: Reader) -> tuple[Check, _Palm | None]:
    """Judge each flash alone, as the door does the first of a presentation."""
    palm, passed = None, 0
    for _ in reader.waiting():
        seen = _look_at_palm(reader, _flash(reader))
        passed = passed + 1 if seen and seen.relief.surface is Surface.SKIN else 0
        palm = seen if seen and (seen.relief.slopes or not palm) else palm
        if palm and passed == IN_A_ROW:
            return Check("palm", True, f"skin, with a relief of {palm.relief.strength:.1%}"), palm
    if palm is None:
        return Check("palm", False, "no palm was found: hold one 14 cm from the lens"), None
    remedy = "hold a bare hand still, open and relaxed, and check that the quarters are 40 mm out"
    why = "it passed only now and then" if palm.relief.surface is Surface.SKIN else palm.relief.why
    check = Check("palm", False, f"not taken for skin, as {why}: {remedy}")
    return check, palm if palm.relief.slopes else None


def _check_sheet(reader: Reader, palm: _Palm) -> Check:
    reader.prompt(Prompt.SHEET)
    flat, why = 0, "none was seen"
    for _ in reader.waiting():
        frames = _flash(reader)
        if _ring_light(frames, palm.corners) < DARKEST_SHEET * palm.ring:
            flat = 0
            continue
        # A blank sheet has nothing to be followed by, and shows no error if it is not.
        printed = _look_at_palm(reader, frames)
        relief = (
            printed.relief if printed else reader.relief.weigh(cut_in_place(frames, palm.corners))
        )
        is_flat = (
            relief.surface is Surface.PAPER and relief.strength < FLATTER * palm.relief.strength
        )
        flat = flat + 1 if is_flat else 0
        if flat == IN_A_ROW:
            return Check("sheet", True, f"paper, with a relief of {relief.strength:.1%}")
        why = f"its relief is {relief.strength:.1%}" if relief.slopes else relief.why
    remedy = "hold matt paper flat and still, out of the sun; try grey paper if white is too bright"
    return Check("sheet", False, f"no sheet could be told from the palm, as {why}: {remedy}")


def _check_quarters(reader: Reader, pins: Mapping[str, int]) -> Check:
    """On a flat sheet, each quarter lights its own side most."""
    frames = reader.flasher.take([NONE] * REFERENCES + [frozenset([name]) for name in QUARTERS])
    rows, columns = middle(frames[0].pixels.shape)
    x, y = (columns.start + columns.stop) / 2, (rows.start + rows.stop) / 2
    half = (rows.stop - rows.start) / 4
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], np.float32) * half + (x, y)
    patches = cut_in_place(frames, corners)
    own = patches.light - patches.unlit
    shares = own / np.maximum(own.mean(axis=0), 1e-4)
    powers = dict(zip(QUARTERS, shares.mean(axis=(1, 2)).tolist(), strict=True))
    if patches.light.max() > CLIPPED:
        return Check("quarters", False, "the sheet glares: use matt or grey paper", ran=False)
    if dead := [name for name in QUARTERS if powers[name] < DEAD]:
        named = ", ".join(f"pins.ring_{name} (GPIO {pins[name]})" for name in dead)
        return Check("quarters", False, f"no light answers to {named}: check the wires")
    leanings = np.tensordot(shares, coordinates(own.shape[1]), ((1, 2), (1, 2)))
    lights = dict(zip(QUARTERS, map(_side, leanings), strict=True))
    if all(lights[name] == name for name in QUARTERS):
        return _check_balance(powers)
    if set(lights.values()) == set(QUARTERS):
        wrong = (name for name in QUARTERS if lights[name] != name)
        keys = ", ".join(f"pins.ring_{lights[name]} = {pins[name]}" for name in wrong)
        return Check("quarters", False, f"they are in the wrong order: set {keys}")
    remedy = "look for a short between them, and turn the ring until `top` is at the image's top"
    return Check("quarters", False, f"they do not each light their own side: {remedy}")


def _check_balance(powers: Mapping[str, float]) -> Check:
    listed = ", ".join(f"{name} {power:.0%}" for name, power in powers.items())
    if all(BALANCE[0] <= power <= BALANCE[1] for power in powers.values()):
        return Check("quarters", True, f"in order and balanced: {listed}")
    remedy = "hold the sheet squarely, and look for a dead or covered LED"
    return Check("quarters", False, f"they are not equally bright ({listed}): {remedy}")


def _side(leaning: Floats) -> str | None:
    """The quarter in whose direction the light grows."""
    least = np.cos(np.radians(MOST_DEGREES)) * np.linalg.norm(leaning)
    return next((name for name, way in DIRECTIONS.items() if leaning @ way > least), None)


def _flash(reader: Reader) -> list[LitFrame]:
    while True:
        frames = reader.flasher.take([NONE] * REFERENCES + halves())
        if len({frame.pixels.shape for frame in frames}) == 1:  # a simulated camera's may differ
            return frames


def _look_at_palm(reader: Reader, frames: Sequence[LitFrame]) -> _Palm | None:
    finder, first = reader.finder, REFERENCES + 1
    if (corners := finder.corners(frames[REFERENCES].pixels)) is None:
        return None
    *_, photograph = PalmFlash(
        frames[:first], iter(frames[first:]), Square.of(corners)
    ).photographs()
    try:
        crop = whole(photograph) if finder.cropped else finder.locator.locate(photograph)
    except RetryError:
        return None
    return _Palm(reader.relief.judge(frames, crop), crop.corners, _ring_light(frames, crop.corners))


def _ring_light(frames: Sequence[LitFrame], corners: Floats) -> float:
    unlit, lit = frames[0], frames[REFERENCES]
    region = Square.of(corners).region(lit.pixels.shape)
    return illumination(unlit.pixels, lit.pixels, lit.lit, region).ring
