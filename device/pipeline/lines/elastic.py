"""The elastic distance between two shapes: the least over rotation and reparameterisation."""

from math import gcd, sqrt

import numpy as np

from device.pipeline.arrays import Floats
from device.pipeline.kernel import kernel
from device.pipeline.lines.curve import Plane
from device.pipeline.lines.srvf import from_srvf, great_circle, to_srvf

# A reparameterisation is a path through the grid of both curves' sides. One move takes a sides of
# the first curve to b of the second. A search tries the first so many moves: the gentle ones are
# enough for creases, which stretch little, and the rest make it as fine as fdasrsf's.
_GENTLE = [(1, 1), (1, 2), (2, 1), (2, 3), (3, 2), (3, 4), (4, 3)]
_COPRIME = [(a, b) for a in range(1, 8) for b in range(1, 8) if gcd(a, b) == 1]
MOVES = np.array(_GENTLE + [move for move in _COPRIME if move not in _GENTLE])
GENTLE_MOVES, ALL_MOVES = len(_GENTLE), len(MOVES)
ROUNDS = 4  # of rotation and reparameterisation in turn; lines nearly always settle in two


def _pieces() -> tuple[np.ndarray, np.ndarray, Floats]:
    """The grid cells that each move crosses, counted back from its end, and each cell's weight."""
    firsts, cells, weights = [0], [], []
    for a, b in MOVES:
        for i in range(a):
            for j in range(b):
                shared = min((i + 1) * b, (j + 1) * a) - max(i * b, j * a)
                if shared > 0:
                    cells.append((a - i, b - j))
                    weights.append(shared / sqrt(a * b))
        firsts.append(len(cells))
    return np.array(firsts), np.array(cells), np.array(weights, np.float32)


_FIRSTS, _CELLS, _WEIGHTS = _pieces()


@kernel("c8[::1](c8[::1], c8[::1], c16, i8, i8)", fastmath=True)
def _warp(q1: Plane, q2: Plane, turn: complex, moves: int, band: int) -> Plane:
    """q2, reparameterised by dynamic programming to fit q1 best once it is turned by `turn`."""
    n = len(q1)
    fit = np.empty((n, n), np.float32)
    for i in range(n):
        back = q1[i] * np.complex64(turn.conjugate())
        for j in range(max(i - band - 1, 0), min(i + band + 2, n)):
            fit[i, j] = back.real * q2[j].real + back.imag * q2[j].imag
    best = np.empty((n + 1, n + 1), np.float32)
    came = np.zeros((n + 1, n + 1), np.int8)
    for i in range(n + 1):
        best[0, i] = best[i, 0] = -1e9
    best[0, 0] = 0
    for i in range(1, n + 1):
        for j in range(max(i - band, 1), min(i + band, n) + 1):
            top, chosen = np.float32(-1e9), 0
            for move in range(moves):
                a, b = MOVES[move, 0], MOVES[move, 1]
                if a <= i and b <= j and abs(i - a - j + b) <= band:
                    score = best[i - a, j - b]
                    for p in range(_FIRSTS[move], _FIRSTS[move + 1]):
                        score += _WEIGHTS[p] * fit[i - _CELLS[p, 0], j - _CELLS[p, 1]]
                    if score > top:
                        top, chosen = score, move
            best[i, j], came[i, j] = top, chosen
    warped = np.zeros(n, np.complex64)
    i = j = n
    while i > 0:
        move = came[i, j]
        for p in range(_FIRSTS[move], _FIRSTS[move + 1]):
            warped[i - _CELLS[p, 0]] += _WEIGHTS[p] * q2[j - _CELLS[p, 1]]
        i, j = i - MOVES[move, 0], j - MOVES[move, 1]
    return warped


@kernel("c16(c8[::1], c8[::1])", fastmath=True)
def inner(q1: Plane, q2: Plane) -> complex:
    """Its real part is the inner product; its angle, the rotation that best takes q2 to q1."""
    total = 0j
    for i in range(len(q1)):
        total += q1[i] * q2[i].conjugate()
    return total


@kernel("Tuple((f8, c8[::1]))(c8[::1], c8[::1], i8, i8)", fastmath=True)
def align(q1: Plane, q2: Plane, moves: int, band: int) -> tuple[float, Plane]:
    """The geodesic distance in radians, and q2 turned and reparameterised to fit q1.

    The first `moves` of MOVES are tried, and no point slides by more than `band`.
    """
    product = inner(q1, q2)
    turn = product / abs(product) if abs(product) > 0 else 1 + 0j
    warped = q2
    for _ in range(ROUNDS):
        warped = _warp(q1, q2, turn, moves, band)
        product = inner(q1, warped)
        before, turn = turn, product / abs(product) if abs(product) > 0 else turn
        if abs(turn - before) < 0.01:  # radians; what is left to gain is of the second order
            break
    # Averaging the warped function over each side shortens it a little.
    turn /= max(np.sqrt(inner(warped, warped).real), 1e-9)
    for i in range(len(warped)):
        warped[i] *= turn
    return np.arccos(min(abs(product), 1.0)), warped


def elastic_distance(first: Plane, second: Plane) -> float:
    """Between two curves of as many points, with the finest search."""
    return align(to_srvf(first), to_srvf(second), ALL_MOVES, len(first))[0]


def geodesic(first: Plane, second: Plane, count: int) -> list[Plane]:
    """`count` shapes on the shortest way from one curve to another, turned as the first is."""
    start = to_srvf(first)
    _, end = align(start, to_srvf(second), ALL_MOVES, len(first))
    return [from_srvf(great_circle(start, end, share)) for share in np.linspace(0, 1, count)]
