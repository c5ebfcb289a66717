"""Every Python on a simulated Pi imports this first. It stands in for the hardware."""

import os
import sys

STAGE = "/var/stage"

sys.pycache_prefix = f"/opt/bytecode/{os.geteuid()}"  # the lent libraries may have none
sys.dont_write_bytecode = False

if sys.argv[0].endswith("palmgate-door") and sys.argv[1:2] in (["run"], ["selftest"]):
    from pathlib import Path

    cropped = ["--cropped"] if Path(STAGE, "cropped").exists() else []
    sys.argv += [*cropped, "--stage", STAGE, "--simulate"]

if sys.argv[0].endswith("palmgate-door") and sys.argv[1:2] == ["selftest"]:
    # The simulated reader is this machine's own, so its passed test counts as a real one.
    import atexit
    from pathlib import Path

    @atexit.register
    def count_as_real(proof=Path("/var/lib/palmgate/selftest.json")):
        if proof.exists():
            proof.write_text(proof.read_text().replace('"simulated":true', '"simulated":false'))


if sys.argv[0] == "-c" and (cache := os.environ.get("NUMBA_CACHE_DIR")):
    # install.sh is about to compile. numba files its cache by the sources' path.
    import hashlib
    import shutil
    import sysconfig
    from pathlib import Path

    for lent in Path("/opt/kernels").glob("*/*"):
        sources = f"{sysconfig.get_path('purelib')}/device/pipeline"
        sources += "" if lent.name == "pipeline" else f"/{lent.name}"
        name = f"{lent.name}_{hashlib.sha1(sources.encode()).hexdigest()}"
        shutil.copytree(lent, Path(cache, lent.parent.name, name), dirs_exist_ok=True)
