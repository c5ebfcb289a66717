"""A small site of drawn hands, on the laptop of a `Street`."""

import copy
import shutil
import tempfile
import zlib
from pathlib import Path

import pytest
from PIL import Image

from tests.support.pi import QUICK
from tests.support.rig import PRESENT
from tools.cli.main import main
from tools.demo.hands import Hand


class Office:
    """Calling it runs `palmgate` on its site."""

    def __init__(self, street, *names):
        self.street, self.hands = street, {}
        self.site = Path(tempfile.mkdtemp(dir=street.folder))
        self._here("init")
        for name in names:
            hand = Hand(zlib.crc32(name.encode()))
            images = [street.folder / f"{name}-{shot}.png" for shot in range(4)]
            for shot, path in enumerate(images):
                Image.fromarray(hand.show(shot)).save(path)
            self._here("enroll", name, *images[:2])
            self.hands[name] = images[2:]

    def __call__(self, *arguments, **options):
        return self.street.palmgate(self.site, *arguments, **options)

    def begin(self, *arguments, **options):
        command = self.street.launch(self.site, *arguments, **options)
        print(self.street.password, file=command.stdin, flush=True)
        return command

    def add(self, name, *settings):
        pi = self.street.pi()
        self("door", "add", name, pi.address, "output=relay", *settings, *QUICK)
        return pi

    def copy(self):
        """As a restored backup is."""
        other = copy.copy(self)
        other.site = Path(tempfile.mkdtemp(dir=self.street.folder))
        shutil.copy(self.site / "site.db", other.site)
        return other

    def admitted(self, pi):
        shown = {name: pi.present(images) for name, images in self.hands.items()}
        return [name for name, event in shown.items() if event["decision"] == "granted"]

    def _here(self, *arguments):
        """In this process, which has loaded the recogniser already, unless the code is another."""
        if self.street.code != PRESENT:
            self(*arguments)
            return
        with pytest.raises(SystemExit, match=r"^0$"):
            main(["--site", *map(str, (self.site, *arguments))])
