"""The options and steps of `palmgate-door bench`. It reads no config, and no door's state."""

import getpass
import json
import os
import platform
import signal
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from device.cli.bench import BenchError
from device.cli.commands import warn
from device.formats.envelope import MOST_PALMS
from device.models.drawn import DRAWN
from device.version import VERSION

LONGEST_SCRATCH = 70  # bytes: the trial daemon's sockets lie below it, and a socket's path has 107


def add_options(option: Callable[..., object]) -> None:
    option(
        "hands",
        nargs="*",
        type=Path,
        metavar="HAND",
        help="an image or a folder of images, as `capture` saves them; default: drawn hands",
    )
    option(
        "--palms",
        nargs="+",
        type=int,
        default=[100, 1000, 10_000],
        metavar="N",
        help="sizes of gallery (default: 100 1000 10000)",
    )
    option("--searches", type=int, default=300, metavar="N", help="at each size (default: 300)")
    option("--all-cores", action="store_true", help="as a door runs; default: one core")
    option(
        "--scratch",
        type=Path,
        default=Path("/var/tmp"),  # /tmp may be in memory
        metavar="DIR",
        help="where the trial galleries lie meanwhile (default: /var/tmp)",
    )
    option("--json", action="store_true")


def bench(options: Namespace) -> int:
    sizes = sorted(set(options.palms))
    if not 0 < sizes[0] <= sizes[-1] <= MOST_PALMS:
        raise BenchError(f"--palms: a door holds from 1 to {MOST_PALMS:,}")
    if options.searches < 1:
        raise BenchError("--searches: give at least 1")
    _check_paths(options.scratch, options.hands)
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that no trial gallery or daemon is left
        signal.signal(number, signal.default_int_handler)
    warn("Loading the recogniser. The first time, it compiles for minutes.")
    from device.cli.bench.hands import METHOD, Hands
    from device.cli.bench.trial import check_room, contents_of, run_trial, table, use_one_core

    check_room(options.scratch, sizes[-1])
    if not options.all_cores:
        use_one_core()
    hands, trials = Hands(options.hands or DRAWN), []
    for size in sizes:
        warn(f"Trying {size:,} palms...")
        contents, probes = contents_of(hands.palms(size), size), hands.probes(options.searches)
        trials.append(run_trial(contents, probes, hands.frames[0][0], options.scratch))
    height, width = hands.frames[0][0].shape
    whose = "your own" if options.hands else "drawn by a program"
    about = {
        "version": VERSION,
        "machine": platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "method": f"Hands: {len(hands.frames)}, {whose}, at {width}×{height}. {METHOD}",
    }
    if options.json:
        print(json.dumps(about | {"trials": [asdict(trial) for trial in trials]}))
    else:
        print("Palmgate {version} on {machine}; cores used: {cores}.\n{method}\n".format(**about))
        print(table(trials))
    return 0


def _check_paths(scratch: Path, hands: list[Path]) -> None:
    """Errors name the user, since the service's user cannot read what root has captured."""
    if not (os.access(scratch, os.W_OK | os.X_OK) and scratch.is_dir()):
        raise BenchError(f"--scratch: user {getpass.getuser()} can write to no folder {scratch}")
    if len(bytes(scratch.absolute())) > LONGEST_SCRATCH:
        raise BenchError(f"--scratch: give a folder with a path of at most {LONGEST_SCRATCH} bytes")
    for hand in hands:
        if not os.access(hand, os.R_OK):
            user = getpass.getuser()
            raise BenchError(
                f"{hand} is missing, or user {user} may not read it: "
                f"if it is there, `sudo chown -R {user}` a copy in /var/tmp, and name that"
            )
