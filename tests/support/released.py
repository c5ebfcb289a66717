"""The code of release 0.2.0, taken from git's history, to run beside the present code.

    Rig(folder, code=released())        # a daemon of that release
    with street.running(released()):    # a laptop of that release, and the doors that it adds
        ...

Its kernels compile once, which takes a minute. It runs on this environment's libraries.
"""

import io
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from tests.support.rig import ROOT, Code

COMMIT = "3bfbbed"


def released():
    """Skips the test where git or that commit is missing, as in a shallow clone."""
    root = ROOT / "build" / f"released-{COMMIT}"
    if not root.exists():
        _unpack(root)
    return Code(root, "device.daemon", ("device.daemon.assembly", "device.daemon.watch"))


def _unpack(root):
    command = ["git", "-C", ROOT, "archive", COMMIT, "device", "tools", "systemd"]
    if not shutil.which("git") or (done := subprocess.run(command, capture_output=True)).returncode:
        pytest.skip(f"needs git, and a clone whose history has commit {COMMIT}")
    root.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root.parent) as partial:
        with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
            archive.extractall(Path(partial, "code"))
        if not root.exists():  # another test process may have been quicker
            Path(partial, "code").rename(root)
