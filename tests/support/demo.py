"""`palmgate demo --serve`, run as a user runs it."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.rig import ROOT, keep_bytecode


@dataclass
class RunningDemo:
    process: subprocess.Popen
    link: str
    url: str
    scratch: Path  # its temporary folder is made in here

    def daemons(self):
        """The ids of the processes that use its folder, whoever their parent now is."""
        found = subprocess.run(
            ["grep", "-lsF", "-f-", *map(str, Path("/proc").glob("[0-9]*/cmdline"))],
            input=str(self.scratch),
            capture_output=True,
            text=True,
        )
        return [int(Path(line).parent.name) for line in found.stdout.split()]


@contextmanager
def running_demo():
    """There is no program on its path, so it cannot use ssh."""
    with tempfile.TemporaryDirectory() as scratch:  # pytest's own is too long for a socket
        environment = os.environ | {"TMPDIR": scratch, "PATH": "", "PYTHONPATH": str(ROOT)}
        keep_bytecode(environment)
        command = [sys.executable, "-m", "tools.cli", "demo", "--serve"]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as demo:
            try:
                found = next(
                    filter(None, (re.match(r"(\S+)/demo/\S+", one) for one in demo.stdout))
                )
                yield RunningDemo(demo, found[0], found[1], Path(scratch))
            finally:
                demo.terminate()
