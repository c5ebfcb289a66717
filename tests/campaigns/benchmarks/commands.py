"""Runs `palmgate` as a user does, in a process of its own, and times it."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

from tests.support.rig import ROOT, keep_bytecode


class Run(NamedTuple):
    wall: float
    processor: float  # a busy machine adds little to it
    out: str


def start(site, *arguments, root=ROOT, out=subprocess.DEVNULL, err=subprocess.DEVNULL):
    """`root` holds the code, which may be a release's."""
    environment = os.environ | {"PYTHONPATH": str(root), "PALMGATE_PASSPHRASE": "a long passphrase"}
    keep_bytecode(environment)
    command = [sys.executable, "-P", "-m", "tools.cli", "--site", *map(str, (site, *arguments))]
    return subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err
    )


def finish(process):
    """Waits for it, and returns the seconds of processor that it and its children used."""
    _, result, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(result)
    return usage.ru_utime + usage.ru_stime


def run(site, *arguments, root=ROOT, statuses=(0,)):
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        began = time.monotonic()
        processor = finish(process := start(site, *arguments, root=root, out=out, err=err))
        wall = time.monotonic() - began
        out.seek(0), err.seek(0)
        assert process.returncode in statuses, (arguments, err.read())
        return Run(wall, processor, out.read())
