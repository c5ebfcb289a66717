import os
import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from device.pipeline.kernel import kernel, popcount

@kernel("i8(u8)")
def ones(word):
    return popcount(word) + np.argmin(np.zeros(1))

print(ones(2**64 - 2), sum(ones.stats.cache_hits.values()), ones.targetoptions["nogil"])
assert ("numba.np.arraymath" in sys.modules) == bool(ones.stats.cache_misses)  # of the compiler
"""


def test_a_kernel_is_cached_and_rebuilt_if_damaged_or_for_another_processor(tmp_path):
    (tmp_path / "count.py").write_text(SCRIPT)
    env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run():
        return subprocess.check_output([sys.executable, tmp_path / "count.py"], env=env, text=True)

    assert run() == "63 0 True\n"
    assert run() == "63 1 True\n"
    for file in (tmp_path / "cache").rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:20])
    assert run() == "63 0 True\n"
    (code,) = (tmp_path / "cache").rglob("*.nbc")
    whole = code.read_bytes()
    code.write_bytes(whole[:2000] + bytes(512) + whole[2512:])
    assert run() == "63 0 True\n"
    assert run() == "63 1 True\n"
    env["NUMBA_CPU_NAME"] = "generic"  # as when the card moves to another Pi
    assert run() == "63 0 True\n"


CALLER = """
from count import kernel, ones

@kernel("i8(u8)")
def twice(word):
    return 2 * ones(word)

print(twice(7), sum(twice.stats.cache_hits.values()))
"""


def test_a_kernel_is_compiled_to_call_one_that_came_from_the_cache(tmp_path):
    (tmp_path / "count.py").write_text(SCRIPT)
    (tmp_path / "caller.py").write_text(CALLER)
    env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    printed = [
        subprocess.check_output([sys.executable, tmp_path / name], env=env, text=True)
        for name in ("count.py", "caller.py", "caller.py")
    ]
    assert printed[1:] == ["63 1 True\n6 0\n", "63 1 True\n6 1\n"]
