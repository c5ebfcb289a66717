"""A real door daemon with a simulated camera and pins, run as a child of the demo."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

from device.capture.stage import Stage
from device.cli.client import NotRunningError, ask
from device.formats import control
from device.formats.places import remote_socket
from device.outputs.simulated import Header
from tools.common.errors import DoorError

CONTACT = 5
CONFIG = f"""output = "relay"
state = "state"
control.socket = "socket"
clock.trust_system = true
pins.door_contact = {CONTACT}
pins.exit_button = 6
"""
FORCED_FOR = 4  # seconds
# The daemon ends when its input does, so it cannot outlive a demo that is killed.
DAEMON = """
import os, sys, threading
from device.cli.main import main
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
main(sys.argv[1:])
"""


class Reader:
    """Making one starts its daemon."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.site_socket = remote_socket(folder / "socket")
        self.stage, self.header = Stage(folder / "stage"), Header(folder / "stage")
        self.header.set_contact(CONTACT, True)
        self._shutting: threading.Timer | None = None
        (folder / "door.toml").write_text(CONFIG, "utf-8")
        arguments = ["run", "--stage", str(self.stage.folder), "--simulate"]
        with (folder / "output").open("wb") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", DAEMON, *arguments],
                env=os.environ | {"PALMGATE_DOOR_CONFIG": str(folder / "door.toml")},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C is for the demo, which then stops it
            )

    def await_key(self) -> str:
        """The door's key, once it answers. Its first start may have to compile."""
        while self.process.poll() is None:
            try:
                return str(self.ask(control.Status())["key"])
            except NotRunningError:
                time.sleep(0.1)
        said = (self._folder / "output").read_text("utf-8", "replace").strip().splitlines()
        raise DoorError(f"a simulated door did not start: {said[-1] if said else 'it was killed'}")

    def ask(self, request: control.Request) -> control.Message:
        return ask(self._folder / "socket", request)[0]

    def force(self) -> None:
        """Open the door without its lock, and let it fall shut."""
        if self._shutting:
            self._shutting.cancel()
        self.header.set_contact(CONTACT, False)
        self._shutting = threading.Timer(FORCED_FOR, self.header.set_contact, (CONTACT, True))
        self._shutting.start()

    def close(self) -> None:
        if self._shutting:
            self._shutting.cancel()
        self.process.kill()  # its state is thrown away, so there is nothing for it to save
        self.process.communicate()
