"""`make FOLDER DATA` builds a gallery and searches it here; `check FOLDER` does so on aarch64."""

import json
import platform
import re
import sys
from contextlib import closing, suppress
from pathlib import Path

import cv2
import numba
import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.cli.bench.trial import contents_of
from device.daemon.state.folder import door_key
from device.daemon.state.gallery_manager import GalleryManager
from device.daemon.state.persistent_state import PersistentState
from device.formats.keys import show_key
from device.models.load import load_extractor
from device.pipeline.match.gallery import Palm
from device.pipeline.retry import RetryError
from device.pipeline.shortlist.parts import part_distances
from device.pipeline.shortlist.scan import _scan
from tests.support.galleries import sealed
from tools.research.datasets import COEP, HANDS_11K, TONGJI, list_palms

PALMS = {TONGJI: 120, COEP: 40, HANDS_11K: 40}  # each is searched for, and half are enrolled
VECTOR_WORK = re.compile(r"\b(cnt|tbl)\s+v\d+\.16b")


def frame_of(image):
    frame = cv2.imread(str(image), cv2.IMREAD_GRAYSCALE)
    small = frame.shape[1] <= 640
    return frame if small else cv2.resize(frame, (640, 480), interpolation=cv2.INTER_AREA)


def extract(frame):
    return load_extractor().extract(frame, cropped=frame.shape[0] == frame.shape[1])


def make(folder, data):
    chosen = [palm for name, count in PALMS.items() for palm in list_palms(data, name)[:count]]
    palms = []
    for index, palm in enumerate(one for one in chosen if one.fold == 0):
        with suppress(RetryError):
            templates = tuple(extract(frame_of(image)).template for image in palm.enrolled)
            palms.append(Palm(index, index, templates))
    site, door = Ed25519PrivateKey.generate(), door_key(folder).public_key()
    (folder / "site").write_text(show_key(site.public_key()))
    (folder / "gallery").write_bytes(sealed(contents_of(palms, len(chosen)), 1, site, door))
    np.savez(folder / "probes.npz", *(frame_of(one.probes[0]) for one in chosen if one.probes))
    (folder / "decisions.json").write_text(json.dumps([platform.machine(), list(decide(folder))]))


def decide(folder):
    """(verdict, score) for each probe, with the gallery opened and checked as a new door would."""
    with closing(PersistentState(folder / f"memory-{platform.machine()}")) as memory:
        memory.update(site_key=(folder / "site").read_text())
        gallery_manager = GalleryManager(folder, door_key(folder), memory)
    installed = gallery_manager.current or sys.exit(gallery_manager.failure)
    with np.load(folder / "probes.npz") as probes:
        for frame in probes.values():
            try:
                decision = installed.recogniser.identify(extract(frame), installed.gallery)
            except RetryError as retry:
                yield f"retry: {retry.reason.name}", None
                continue
            verdict = f"match: {decision.best.palm.person}" if decision.matched else "no match"
            yield verdict, decision.score


def vector_instructions(kernel):
    """A kernel from the cache cannot be inspected, so it is compiled once more."""
    again = numba.njit(kernel.signatures, error_model="numpy")(kernel.py_func)
    return len(VECTOR_WORK.findall(again.inspect_asm(kernel.signatures[0])))


def check(folder):
    machine, theirs = json.loads((folder / "decisions.json").read_text())
    pairs = list(zip(theirs, decide(folder), strict=True))
    differing = [pair for pair in pairs if pair[0][0] != pair[1][0]]
    apart = [abs(there - here) for (_, there), (_, here) in pairs if None not in (there, here)]
    matches = sum(verdict.startswith("match") for verdict, _ in theirs)
    counts = [vector_instructions(kernel) for kernel in (_scan, part_distances)]
    for there, here in differing:
        print(f"{there} on {machine}, but {here} here")
    print(
        f"\nA gallery from {machine}, searched on {platform.machine()}: "
        f"{len(pairs) - len(differing)} of {len(pairs)} decisions are the same; {matches} are "
        f"matches. Scores differ by a median of {np.median(apart):.3f}, at most {max(apart):.3f}."
        f"\nNEON: {counts[0]} tbl in the shortlist's scan, and {counts[1]} cnt in the elastic one."
    )
    return int(bool(differing) or not all(counts) or not 0 < matches < len(pairs))


if __name__ == "__main__":
    sys.exit({"make": make, "check": check}[sys.argv[1]](*map(Path, sys.argv[2:])))
