import shutil

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.cli.bench.hands import Hands
from device.cli.bench.trial import contents_of
from device.daemon.runtime.caches import loaded_kernels
from device.formats import control
from device.formats.keys import parse_door_key, show_key
from device.models.drawn import DRAWN
from device.pipeline.kernel import CACHE
from tests.support.galleries import sealed
from tests.support.rig import Rig

TELL_OF_COMPILING = """
import sys
from numba.core import event
import device.daemon.runtime.run

class Listener(event.Listener):
    def on_start(self, one):
        print("COMPILING", one.data["dispatcher"].__name__, file=sys.stderr, flush=True)

    def on_end(self, one):
        pass

event.register("numba:compile", Listener())
device.daemon.runtime.run.notify = lambda message: print(message, file=sys.stderr, flush=True)
"""


def test_a_stale_or_damaged_cache_is_rebuilt_before_ready_and_nothing_compiles_after(tmp_path):
    cache = shutil.copytree(CACHE, tmp_path / "cache" / CACHE.name)
    for file in cache.glob("*/curve.length-*.nbc"):
        file.write_bytes(file.read_bytes()[:1000])
    for file in cache.glob("*/elastic.inner-*"):  # as after an upgrade of Python or numba
        file.unlink()
    with Rig(tmp_path / "door") as rig:
        rig.environment["NUMBA_CACHE_DIR"] = str(cache.parent)
        site, door = (
            Ed25519PrivateKey.generate(),
            parse_door_key(rig.start(TELL_OF_COMPILING)["key"]),
        )
        rig.ask(control.Pair(site_key=show_key(site.public_key())))
        rig.ask(
            control.Install(), sealed(contents_of(Hands(DRAWN[:1]).palms(40), 40), 1, site, door)
        )
        assert [rig.present([hand])["decision"] for hand in DRAWN[:2]] == ["granted", "refused"]
        before, after = rig.said().split("READY=1")
    assert {"COMPILING length", "COMPILING inner"} <= set(before.splitlines())
    assert "COMPILING" not in after


def test_no_kernel_can_compile_itself_for_unforeseen_arguments():
    kernels = loaded_kernels()
    assert len(kernels) > 10
    assert not [kernel for kernel in kernels if kernel._can_compile]
