"""What has to be done as root on a door. It needs only the system's Python.

serve                    answer the site's requests, for `palmgate door add` and its kin
switch VENV [GALLERY]    the last step of install.sh
finish                   end a switch that a power cut interrupted, and check the config's keys
uninstall                wipe the door, and remove all that was installed
"""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import agent
import machine
import removal
import ring
import switch
from machine import CONFIG, AdminError, only_one

REMEDY = f"""Do one of these, and run this script again:
  Rewire the ring in four quarters, as the guide "Build a reader" shows, and put these lines under
  [pins] in {CONFIG}. Have your palm and a sheet of paper ready for the self-test.
    {ring.HELD}ring_top = 18
    {ring.HELD}ring_right = 19
    {ring.HELD}ring_bottom = 20
    {ring.HELD}ring_left = 21
  Or accept that a photograph of a member's palm opens the door, with this as the file's first line:
    {ring.HELD}accept_prints = true"""


def main(action: str, *paths: str) -> None:
    os.umask(0o022)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a door that was stopped must be started again
    if action == "serve":
        agent.serve()
        return
    try:
        with only_one(say):
            switch.finish(say)
            ring.hold_back_new_keys(say)
            if action == "switch":
                switch_by_hand(Path(paths[0]), Path(paths[1]) if paths[1:] else None)
            elif action == "uninstall":
                removal.uninstall()
                say("Palmgate is removed, with its keys, gallery and log.")
    except AdminError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


def switch_by_hand(venv: Path, gallery: Path | None) -> None:
    if reason := ring.obstacle(venv, machine.config_text() or "", say, test=True):
        raise AdminError(f"{reason}.\n{REMEDY}")
    switch.switch(say, venv=venv.name, gallery=gallery)


def say(line: str) -> None:
    with suppress(OSError):  # the terminal may have gone
        print(line, flush=True)


main(*sys.argv[1:])
