"""The commands that speak to the running daemon. Each returns its exit status."""

import json
import os
import shutil
import stat
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import accumulate, count, pairwise
from pathlib import Path
from typing import BinaryIO

from device.cli.client import ask
from device.formats import control
from device.formats.chain import Link, breaks, link_of
from device.formats.config import Config
from device.formats.envelope import check_size
from device.formats.files import replacing
from device.formats.keys import parse_door_key
from device.formats.messages import CHUNK, Payload
from device.formats.status import DoorStatus, parse_status, show_time
from device.formats.stick import file_names


def status(config: Config, options: Namespace) -> int:
    reply, _ = ask(config.control.socket, control.Status())
    state = parse_status(reply)
    print(json.dumps(reply) if options.json else _in_words(state))
    return int(not state.serving or bool(state.faults or state.alarms))


def key(config: Config, _options: Namespace) -> int:
    print(_status_after(config, control.Status()).key)
    return 0


def pair(config: Config, options: Namespace) -> int:
    request = control.Pair(site_key=options.site_key, replace=options.replace)
    return _order(config, request, "Paired with the site.")


def install(config: Config, options: Namespace) -> int:
    return _send_gallery(config, control.Install(), options.file)


def rekey(config: Config, options: Namespace) -> int:
    return _send_gallery(config, control.Rekey(site_key=options.site_key), options.file)


def stick(config: Config, options: Namespace) -> int:
    door = parse_door_key(_status_after(config, control.Status()).key)
    bundle, reply = (options.folder / name for name in file_names(door))
    if not bundle.is_file():
        raise control.ControlError(f"there is no {bundle}: write it with `palmgate stick write`")
    # By way of a file of our own: a full or locked stick must not hold up a revocation.
    with bundle.open("rb") as file, tempfile.TemporaryFile() as replies:
        payload = Payload(file, os.fstat(file.fileno()).st_size)

        def keep(_: object, data: bytes) -> None:
            replies.write(data)

        answer, _ = ask(config.control.socket, control.Stick(), payload, keep)
        for refusal in answer["refusals"]:
            warn(f"Refused: {refusal}.")
        failed = _print_gallery(parse_status(answer))
        replies.seek(0)
        with replacing(reply) as out:
            shutil.copyfileobj(replies, out)
    print("The log is on the stick. Unmount it, and run `palmgate stick read` at the site.")
    return int(bool(failed or answer["refusals"]))


def capture(config: Config, options: Namespace) -> int:
    request = control.Capture(count=options.count, seconds=options.seconds)
    options.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    warn(f"Show one hand {request.count} times, taking it away after each green light.")
    reply, images = ask(config.control.socket, request)
    names = (options.folder / f"{number}.png" for number in count(1))
    for start, end in pairwise(accumulate(reply["sizes"], initial=0)):
        path = next(name for name in names if not name.exists())
        path.touch(mode=0o600, exist_ok=False)
        path.write_bytes(images[start:end])
        print(path)
    if short := len(reply["sizes"]) < request.count:
        warn(f"Time ran out after {len(reply['sizes'])} of {request.count}.")
        for advice in reply["advice"]:
            warn(advice)
    return int(short)


def log(config: Config, options: Namespace) -> int:
    last: Link | None = None
    broken = False
    while True:
        request = control.Export(after=last.seq if last else options.after)
        _, page = ask(config.control.socket, request)
        if not (lines := page.splitlines()):
            return int(broken)
        sys.stdout.write(page.decode())
        first = json.loads(lines[0])
        if not last and 0 < options.after < first["seq"] - 1 and first["kind"] != "gap":
            warn(f"Events {options.after + 1} to {first['seq'] - 1} are no longer in the log.")
            broken = True
        for fault in breaks(lines, last):
            warn(f"The chain is broken: {fault}.")
            broken = True
        last = link_of(lines[-1])


def unlock(config: Config, _options: Namespace) -> int:
    return _order(config, control.Unlock(), f"Unlocked for {config.lock.unlock_seconds:g} s.")


def lockdown(config: Config, options: Namespace) -> int:
    return _order(config, control.Lockdown(on=options.to == "on"), f"Lockdown is {options.to}.")


def lock_today(config: Config, options: Namespace) -> int:
    done = "The door follows its schedule." if options.off else "The schedule rests until midnight."
    return _order(config, control.LockToday(on=not options.off), done)


def clear_alarms(config: Config, _options: Namespace) -> int:
    return _order(config, control.ClearAlarms(), "The alarms are cleared.")


def pair_panel(config: Config, options: Namespace) -> int:
    request = control.PairPanel(seconds=options.seconds)
    return _order(config, request, f"For {request.seconds:g} s the panel may set its key.")


def pair_keypad(config: Config, options: Namespace) -> int:
    request = control.PairKeypad(seconds=options.seconds)
    return _order(config, request, f"For {request.seconds:g} s a new keypad is offered a key.")


def set_time(config: Config, options: Namespace) -> int:
    to = options.time or datetime.now(UTC)
    state = _status_after(config, control.SetTime(to=to))
    print(f"The door's time is {show_time(state.time)}.")
    if not state.time_trusted:
        warn("It is still not trusted: it disagrees with the system's time or the gallery's date.")
    return int(not state.time_trusted)


def _status_after(
    config: Config, request: control.Request, payload: Payload | bytes = b""
) -> DoorStatus:
    return parse_status(ask(config.control.socket, request, payload)[0])


def _send_gallery(config: Config, request: control.Request, path: Path) -> int:
    with _opened(path) as file:
        check_size(size := os.fstat(file.fileno()).st_size)
        state = _status_after(config, request, Payload(file, size))
    return _print_gallery(state)


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    """Open a file, or copy a pipe into one, since the size must be sent first."""
    with sys.stdin.buffer if str(path) == "-" else path.open("rb") as given:
        if stat.S_ISREG(os.fstat(given.fileno()).st_mode):
            yield given
            return
        with tempfile.TemporaryFile(dir="/var/tmp") as copy:  # /tmp may be in memory
            while chunk := given.read(CHUNK):
                copy.write(chunk)
                check_size(copy.tell())
            copy.seek(0)
            yield copy


def _print_gallery(state: DoorStatus) -> int:
    if not (gallery := state.gallery):
        return 1
    print(f"Gallery {gallery.number} is in force. People: {gallery.people}.")
    if not gallery.saved:
        warn(f"{state.faults['gallery']}. Make room before the door restarts.")
    return int(not gallery.saved)


def _order(config: Config, request: control.Request, done: str) -> int:
    state = _status_after(config, request)
    print(done)
    if failure := state.faults.get("storage"):
        warn(f"But {failure}.")
    return int(bool(failure))


def _in_words(state: DoorStatus) -> str:
    flags = {
        "observe only": state.observe_only,
        "accepts prints": state.accepts_prints,
        "lockdown": state.lockdown,
        "capturing": state.capturing,
        "unlocked by its schedule": state.schedule == "unlocked",
        "locked for today": state.locked_today,
    }
    modes = [mode for mode, on in flags.items() if on]
    modes += [f"held open for {state.held_open:.0f} s more"] if state.held_open else []
    gallery = "none"
    if held := state.gallery:
        gallery = f"{held.number}, made {show_time(held.made_at)}; people: {held.people}"
    rows = [
        ("State", ", ".join(["serving" if state.serving else "out of service", *modes])),
        ("Version", f"{state.version}, recipe {state.recipe}"),
        ("Output", state.output),
        ("Gallery", gallery),
        ("Time", show_time(state.time) + ("" if state.time_trusted else ", not trusted")),
        ("Last event", state.last_event),
        *(("Alarm", alarm) for alarm in state.alarms),
        *(("Fault", fault) for fault in state.faults.values()),
    ]
    return "\n".join(f"{name:<12}{value}" for name, value in rows)


def warn(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
