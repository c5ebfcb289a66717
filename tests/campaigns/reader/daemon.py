"""A real daemon with the cast's gallery, to which trials are played one after another."""

import json
from contextlib import contextmanager

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.cli.bench.trial import contents_of
from device.formats import control
from device.formats.keys import parse_door_key, show_key
from tests.support.galleries import sealed
from tests.support.rig import Rig, until


@contextmanager
def running(folder, palms, slowdown, *, cut_short=False):
    """Gives a function that plays trials, and yields each with what the probe saw of it.

    With no `slowdown` the daemon runs in real time. `cut_short` is as for the probe.
    """
    with Rig(folder) as rig:
        output, site = folder / "probe.jsonl", Ed25519PrivateKey.generate()
        output.touch()
        arguments = str(output), slowdown, cut_short
        started = rig.start(f"from tests.campaigns.reader.probe import attach; attach{arguments}")
        rig.ask(control.Pair(site_key=show_key(site.public_key())))
        gallery = sealed(contents_of(palms, len(palms)), 1, site, parse_door_key(started["key"]))
        rig.ask(control.Install(), gallery)
        with output.open() as lines:
            # In real time, all the scenes are made first, or that would disturb the timing.
            yield lambda trials: _play(rig, lines, trials if slowdown else list(trials))


def _play(rig, lines, trials):
    """Each trial is made while the one before it plays."""
    playing = None
    for trial in trials:
        if playing:
            yield playing, _next_report(lines)
        rig.ask(control.ClearAlarms())  # or the delay after refusals would hide most trials
        rig.stage.play(trial.scenes)
        playing = trial
    if playing:
        yield playing, _next_report(lines)


def _next_report(lines):
    """The probe may be in the middle of writing it."""
    line = ""
    while not line.endswith("\n"):
        line += until(lines.readline, 600)
    return json.loads(line)
