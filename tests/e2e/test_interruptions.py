import json
import signal

import pytest

# The real command, which gets a signal with two of its frames written and the third to come.
# A tiny page cache forces those frames into the file, so that there is something to roll back.
DIES_HALFWAY = """
import itertools, signal
from tools.cli.main import main
from tools.site.palms import frames

signal.signal(signal.SIGINT, signal.default_int_handler)
add_frame, calls = frames.add_frame, itertools.count(1)

def dying(store, *arguments):
    store.db.execute("PRAGMA cache_size = 1")
    if next(calls) == 3:
        signal.raise_signal({signal})
    return add_frame(store, *arguments)

frames.add_frame = dying
main()
"""

# The real command, which waits with its gallery loaded until its rival has loaded one too.
RACES = """
import os, pathlib, time
from tools.cli.main import main
from tools.site.db.store import Store

writing = Store.writing

def together(store):
    pathlib.Path(f"ready-{os.getpid()}").touch()
    deadline = time.monotonic() + 200
    while len(list(pathlib.Path().glob("ready-*"))) < 2 and time.monotonic() < deadline:
        time.sleep(0.001)
    return writing(store)

Store.writing = together
main()
"""


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_enrolment_leaves_no_half_person(run, hands, sent, status):
    run("enroll", "Ada", *hands, script=DIES_HALFWAY.format(signal=int(sent)), status=status)
    assert run("people", "--json") == ""
    assert "from 4 images" in run("enroll", "Bob", *hands)


def test_two_commands_at_once_cannot_give_one_palm_two_names(start, run, hands):
    rivals = [
        start("enroll", "Ada", *hands[:2], script=RACES),
        start("enroll", "Eve", *hands[2:], script=RACES),
    ]
    errors = "".join(rival.communicate(timeout=300)[1] for rival in rivals)
    assert sorted(rival.returncode for rival in rivals) == [0, 1]
    assert "already enrolled as" in errors
    (person,) = map(json.loads, run("people", "--json").splitlines())
    assert [len(palm["images"]) for palm in person["palms"]] == [2]
