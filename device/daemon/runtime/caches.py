"""Removes the compiled kernels of old versions, which would otherwise fill a door's disk."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from numba.core.dispatcher import Dispatcher

from device.pipeline.kernel import CACHE

OTHER_VERSIONS = 2  # kept: one to go back to, and one that an upgrade has prepared


def loaded_kernels() -> set[Dispatcher]:
    modules = [module for name, module in sys.modules.copy().items() if name.startswith("device.")]
    return {
        one for module in modules for one in vars(module).values() if isinstance(one, Dispatcher)
    }


def drop_old_caches() -> None:
    """Acts only on a cache folder that systemd has given to this service alone."""
    if os.environ.get("CACHE_DIRECTORY") == str(CACHE.parent):
        with suppress(OSError):
            keep_newest(CACHE.parent, {Path(str(one.stats.cache_path)) for one in loaded_kernels()})


def keep_newest(root: Path, in_use: set[Path]) -> None:
    for folder in in_use:
        os.utime(folder)
    others = sorted(set(root.glob("kernels-*/*")) - in_use, key=lambda one: -one.stat().st_mtime)
    for folder in others[OTHER_VERSIONS * len(in_use) :]:
        shutil.rmtree(folder)
        if not any(folder.parent.iterdir()):
            folder.parent.rmdir()
