"""Every series of trials that the campaign plays, and a folder that may keep their scenes."""

import json
import math
import shutil
import zlib
from dataclasses import asdict
from functools import partial

from tests.campaigns.reader import trials
from tests.campaigns.reader.cast import Studio
from tools.research.relief.scenes import PRINTS

COPIES = (*PRINTS, "screen")
QUEUES = ("bodies", "no gaps", "repeats", "dark")


class Library:
    """Each trial has a seed of its own, so it is the same whether it is made now or was kept."""

    def __init__(self, cast, size, folder, seed, *, keep):
        self._folder, self._seed, self._keep = folder, seed, keep
        seconds = max(size // 15, 5)
        self.series = {
            "members": (size, partial(trials.member, cast)),
            **{
                kind: (math.ceil(size / 20), partial(trials.queue, cast, kind=kind))
                for kind in QUEUES
            },
            "idle": (1, partial(trials.idle, seconds=seconds)),
            "swaying": (1, partial(trials.swaying, seconds=seconds)),
            "swaps": (size // 3, partial(trials.swap, cast)),
            **{
                kind: (size if kind in PRINTS else size // 3, partial(trials.copy, cast, kind=kind))
                for kind in COPIES
            },
        }

    def trials(self, name, most=math.inf):
        count, make = self.series[name]
        for number in range(min(count, most)):
            folder = self._folder / name / str(number)
            written = folder / "trial.json"
            if not written.exists():
                seed = [zlib.crc32(name.encode()), number, self._seed]
                trial = make(Studio(folder, seed, number))
                written.write_text(json.dumps(asdict(trial) | {"folder": str(folder)}))
            yield trials.Trial(**json.loads(written.read_text()))

    def discard(self, trial):
        if not self._keep:
            shutil.rmtree(trial.folder)
