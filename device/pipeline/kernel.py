"""The one way to declare a numba kernel.

numba keys its cache on a function's own file, so a caller goes stale when a callee or a constant
in another file changes. Here the cache's folder is named after all of the pipeline's sources.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> Path:
    sources = hashlib.sha256()
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        sources.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("palmgate", appauthor=False)
    return Path(root) / f"kernels-{sources.hexdigest()[:16]}"


def _seal_of(file: Path) -> Path:
    """An empty file beside a cached one, named after its contents."""
    return file.with_name(f"{hashlib.sha256(file.read_bytes()).hexdigest()[:32]}.seal")


def _drop_damaged(folder: Path) -> None:
    """numba would fail on a file that a power cut has spoilt, or worse, run it."""
    for file in folder.rglob("*.nb[ic]"):
        with suppress(FileNotFoundError):  # another process is at the same work
            if not _seal_of(file).exists():
                file.unlink()


CACHE = _cache_folder()
_drop_damaged(CACHE)


class _OwnCode(CompileResultCacheImpl):
    def reduce(self, cres: Any) -> Any:
        """Leave out the globals of numba's own modules: no kernel reads any at run time."""
        *rest, environments = super().reduce(cres)
        ours = [one for one in environments if not one.globals["__name__"].startswith("numba.")]
        return *rest, tuple(ours)

    def rebuild(self, target_context: Any, payload: Any) -> Any:
        """Parse a kernel's bitcode only if another is compiled to call it. That halves loading.

        Until then numba only looks in it for the name of the entry point, so it gets just that.
        """
        (name, kind, (machine_code, bitcode)), description, *rest = payload
        entry = f'define void @"{description.llvm_cpython_wrapper_name}"() {{ ret void }}'
        library = name, kind, (machine_code, llvm.parse_assembly(entry).as_bitcode())
        loaded = super().rebuild(target_context, (library, description, *rest))
        loaded.library._get_module_for_linking = cache(lambda: llvm.parse_bitcode(bitcode))
        return loaded


class _QuickCache(FunctionCache):
    """Loads compiled code without importing the compiler, which takes 0.4 s and SciPy."""

    _impl_class = _OwnCode

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # numba's allocator, which the code calls
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(signature: str, *, fastmath: bool = False) -> Callable[[Function], Function]:
    """Compile a function at import, or load it from the cache. It runs without the GIL."""

    def declare(function: Function) -> Function:
        compiled = numba.njit(nogil=True, fastmath=fastmath, error_model="numpy")(function)
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE)
        try:
            compiled._cache = _QuickCache(function)
        finally:
            numba.config.CACHE_DIR = theirs
        compiled.compile(signature)
        compiled.disable_compile()
        if compiled.stats.cache_misses:
            for file in Path(compiled.stats.cache_path).glob(f"*.{function.__name__}-*.nb[ic]"):
                with suppress(FileNotFoundError):
                    _seal_of(file).touch()
        return cast(Function, compiled)

    return declare


@intrinsic
def popcount(_typing: Any, word: Any) -> Any:
    """Count the set bits of a 64-bit word, with the processor's own instruction. Kernels only."""
    return numba.int64(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])
