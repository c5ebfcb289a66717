"""The one way to declare a numba kernel.

numba keys its cache on a function's own file, so a caller goes stale when a callee or a constant
in another file changes. Here the cache's folder is named after all of the pipeline's sources.
"""

import hashlib
import os
import pickle
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> Path:
    sources = hashlib.sha256()
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        sources.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("palmgate", appauthor=False)
    return Path(root) / f"kernels-{sources.hexdigest()[:16]}"


CACHE = _cache_folder()


def kernel(signature: str, *, fastmath: bool = False) -> Callable[[Function], Function]:
    """Compile a function at import, or load it from the cache. It runs without the GIL."""

    def declare(function: Function) -> Function:
        jit = numba.njit(signature, cache=True, nogil=True, fastmath=fastmath, error_model="numpy")
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE)
        try:
            return cast(Function, jit(function))
        except (EOFError, pickle.UnpicklingError):  # a power cut left half a cache file
            shutil.rmtree(CACHE, ignore_errors=True)
            return cast(Function, jit(function))
        finally:
            numba.config.CACHE_DIR = theirs

    return declare


@intrinsic
def popcount(_typing: Any, word: Any) -> Any:
    """Count the set bits of a 64-bit word, with the processor's own instruction. Kernels only."""
    return numba.int64(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])
