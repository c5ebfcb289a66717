"""The commands of `palmgate-door`. Those that speak to the daemon load no pipeline."""

import logging
import math
import os
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from device.capture.camera import CameraError, CameraStuckError
from device.cli import commands
from device.cli.bench import BenchError
from device.cli.bench.command import add_options, bench
from device.cli.remote import config_path, relay
from device.daemon.state.folder import StateError
from device.formats.config import Config, ConfigError, read_config
from device.formats.control import ControlError
from device.formats.envelope import GalleryError
from device.formats.places import CONFIG
from device.formats.record import explain
from device.outputs import relay_off
from device.outputs.pins import PinError

if TYPE_CHECKING:
    from device.daemon.runtime.backends import Backends

EXPECTED = (
    BenchError,
    ConfigError,
    ControlError,
    GalleryError,
    StateError,
    PinError,
    CameraError,
    CameraStuckError,
    OSError,
)


def run_command(arguments: list[str]) -> None:
    """Exits with 0 if all is well, 1 if the door is not, and 2 on an error."""
    options = _parser().parse_args(arguments)
    path = getattr(options, "config", config_path())
    try:
        if options.command is bench:
            sys.exit(bench(options))
        if options.command in (relay_off.main, relay):  # these work even with a faulty config
            sys.exit(options.command(path))
        sys.exit(options.command(read_config(path), options))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as with `log | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except ValidationError as error:
        print(f"error: {explain(error)}", file=sys.stderr)
    except EXPECTED as error:
        print(f"error: {error}", file=sys.stderr)
    sys.exit(2)


def _run(config: Config, options: Namespace) -> int:
    from device.daemon.runtime.run import run

    logging.basicConfig(format="%(message)s")
    logging.getLogger("device").setLevel(logging.INFO)
    os.umask(0o077)
    run(_backends(config, options))
    return 0


def _selftest(config: Config, options: Namespace) -> int:
    from device.cli.selftest import selftest

    return selftest(_backends(config, options))


def _record(config: Config, options: Namespace) -> int:
    from device.cli.record import record

    if options.count < 1 or not 0 < options.seconds < math.inf:
        raise ConfigError("--count and --seconds must be more than 0")
    return record(_backends(config, options), options.folder, options.count, options.seconds)


def _backends(config: Config, options: Namespace) -> "Backends":
    from device.daemon.runtime.backends import Backends

    if options.simulate is None:
        if options.cropped or options.stage:
            raise ConfigError("--cropped and --stage need --simulate")
        return Backends(config)
    play = tuple(path.resolve(strict=True) for path in options.simulate)
    return Backends(config, options.stage or config.state / "stage", play, options.cropped)


def _parser() -> ArgumentParser:
    common = ArgumentParser(add_help=False)
    common.add_argument(
        "--config",
        type=Path,
        default=SUPPRESS,
        metavar="FILE",
        help=f"default: $PALMGATE_DOOR_CONFIG, or {CONFIG}",
    )
    parser = ArgumentParser(
        "palmgate-door",
        description="Run a palm reader, and manage it while it runs.",
        epilog="Example: palmgate-door status",
        parents=[common],
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(example: str, command: Callable[..., int], summary: str) -> Callable[..., object]:
        sub = subparsers.add_parser(
            example.split()[0],
            help=summary,
            description=summary,
            epilog=f"Example: palmgate-door {example}",
            parents=[common],
        )
        sub.set_defaults(command=command)
        return sub.add_argument

    record = add("record hands", _record, "Save presentations as scenes. It never unlocks.")
    record("folder", type=Path, metavar="FOLDER")
    record("--count", type=int, default=1, help="presentations to save (default: 1)")
    record("--seconds", type=float, default=60, help="to wait for them all (default: 60)")
    for option in (
        record,
        add("run --simulate hands/*", _run, "Be the door, until stopped."),
        add("selftest", _selftest, "Check the reader on a palm and a sheet, and its state."),
    ):
        option(
            "--simulate",
            nargs="*",
            type=Path,
            metavar="HAND",
            help="simulate camera, light and pins; each image, folder or JSON file is played",
        )
        option("--cropped", action="store_true", help="the simulated images are palm crops")
        option("--stage", type=Path, metavar="DIR", help="the simulation's folder")
    option = add("status --json", commands.status, "Show the door's state, faults and alarms.")
    option("--json", action="store_true")
    add("key", commands.key, "Print the door's public key, for `palmgate door pair`.")
    option = add("pair site-mzxw6ytb...", commands.pair, "Trust one site's galleries.")
    option("site_key", metavar="SITE_KEY", help="as `palmgate door pair` prints it")
    option("--replace", action="store_true", help="leave the present site, and drop its gallery")
    option = add("install front.gallery", commands.install, "Check a gallery, and switch to it.")
    option("file", type=Path, metavar="FILE", help="or - for standard input")
    option = add("rekey site-mzxw6ytb... FILE", commands.rekey, "Switch to the site's new key.")
    option("site_key", metavar="SITE_KEY", help="as `palmgate rekey --by-hand` prints it")
    option("file", type=Path, metavar="FILE", help="the gallery that it wrote")
    option = add(
        "stick /media/usb", commands.stick, "Take a stick's bundle, and put the log on it."
    )
    option("folder", type=Path, metavar="DIR", help="where `palmgate stick write` wrote")
    option = add("capture ada-left", commands.capture, "Take images to enrol. It never unlocks.")
    option("folder", type=Path, metavar="FOLDER")
    option("--count", type=int, default=4, help="presentations to take (default: 4)")
    option("--seconds", type=float, default=60, help="to wait for them all (default: 60)")
    option = add("log --after 1200 > front.jsonl", commands.log, "Print the events as JSON Lines.")
    option("--after", type=int, default=0, metavar="SEQ", help="only events after this one")
    add("unlock", commands.unlock, "Release the relay's lock once.")
    option = add("lockdown on", commands.lockdown, "Admit nobody, until turned off.")
    option("to", choices=["on", "off"])
    option = add("lock-today", commands.lock_today, "Rest the unlock schedule until midnight.")
    option("--off", action="store_true", help="follow the schedule again")
    add("clear-alarms", commands.clear_alarms, "End every alarm, and any delay.")
    option = add("pair-panel", commands.pair_panel, "Let an OSDP panel set its key, for a while.")
    option("--seconds", type=float, default=60, help="default: 60")
    option = add("pair-keypad", commands.pair_keypad, "Offer a new keypad a key, for a while.")
    option("--seconds", type=float, default=60, help="default: 60")
    option = add("set-time 2030-06-30T14:05+02:00", commands.set_time, "Correct the door's time.")
    option(
        "time",
        nargs="?",
        type=datetime.fromisoformat,
        metavar="TIME",
        help="with its UTC offset; default: the system's time, which you have checked",
    )
    add_options(add("bench --json", bench, "Time this computer as a door. Stop the service first."))
    add("remote", relay, "Carry the site's orders and the replies. `palmgate` runs this by ssh.")
    add("relay-off", relay_off.main, "Switch the relay off after the daemon has been killed.")
    return parser
