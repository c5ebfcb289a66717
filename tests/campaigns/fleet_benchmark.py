"""How long a large site takes, by the wall clock, with each command in a process of its own."""

import resource
import time
from contextlib import contextmanager
from itertools import islice

from tests.campaigns.benchmarks import distractors
from tests.campaigns.fleet_story import DOORS, LAB, PALMS_USED


def benchmark(story, count):
    """Yields (what, result). All three doors admit everyone, which is the most to push."""
    pis, times = story.pis.values(), {}
    distractors.write_folders(story.data, story.folder / "crowd", count, PALMS_USED + 2)
    distractors.write_folders(story.data, story.folder / "joiner", 1, PALMS_USED)
    joiner, _, leaver = islice(distractors.views(story.data), PALMS_USED, PALMS_USED + 3)
    story("group", "admit", "everyone", LAB)
    story("push")
    before = [pi.status()["gallery"]["palms"] for pi in pis]

    @contextmanager
    def timed(name):
        began, used = time.monotonic(), _processor_time()
        yield
        times[name] = time.monotonic() - began, _processor_time() - used

    def told(target, *names):
        wall, used = (sum(times[name][part] for name in names) for part in (0, 1))
        parts = ", ".join(f"{name} {times[name][0]:.1f}" for name in names)
        return (
            f"{wall:.1f} s ({parts}; the laptop's processor {used:.1f}); the target is {target} s"
        )

    with timed("enroll"):
        story("enroll", "--from", story.folder / "crowd", "--cropped")
    with timed("train"):
        story("train")
    with timed("push"):
        story("push")
    assert [pi.status()["gallery"]["palms"] - count for pi in pis] == before
    yield f"{count:,} palms at three doors", told(180, "enroll", "train", "push")

    assert story.admitting(joiner[1].probes) == []
    with timed("enroll"):
        story("enroll", "Joiner", story.folder / "joiner" / joiner[0], "--cropped")
    with timed("push"):
        story("push")
    assert story.admitting(joiner[1].probes) == list(DOORS)
    yield "one new person at three doors", told(10, "enroll", "push")

    assert story.admitting(leaver[1].probes) == list(DOORS)
    with timed("revoke"):
        story("revoke", leaver[0])
    assert story.admitting(leaver[1].probes) == []
    yield "one revocation at three doors", told(3, "revoke")


def _processor_time():
    """Of the commands that have ended, with their ssh, and not of the doors."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
