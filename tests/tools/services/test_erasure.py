"""The services as a second front end uses them: one process, and connections that stay open."""

import re
from pathlib import Path

import pytest

import tools.services
from tools.cli.remedies import ADVICE
from tools.common.errors import ConflictError, NotFoundError, Remedy
from tools.common.progress import Feedback
from tools.services import erasure, people, retention
from tools.services.actor import make_site, open_site
from tools.services.subject_export import audit_trail
from tools.site.db import store as stores


@pytest.fixture
def ada(tmp_path):
    make_site(tmp_path / "site", "ada")
    with open_site(tmp_path / "site", "ada", Feedback()) as actor:
        people.add(actor, "Zebedee Quux", {"staff_number": "zq-4711"}, namesake=False)
        yield actor


def traces(actor):
    held = b"".join(path.read_bytes() for path in actor.store.folder.iterdir())
    return re.findall(b"Zebedee|zq-4711", held)


def test_an_erasure_leaves_no_trace_while_other_connections_are_open(ada):
    with open_site(ada.store.folder, "bo", Feedback()) as bo:
        assert traces(bo)
        assert erasure.erase(bo, people.find(bo, "Zebedee Quux")).failure is None
        assert not traces(bo)
    trail = [(entry["operator"], entry["action"]) for entry in audit_trail(ada, None, None, None)]
    assert (trail[1], trail[-1]) == (("ada", "people add"), ("bo", "erase"))


def test_an_erasure_says_so_if_a_reader_keeps_the_old_pages_and_a_purge_makes_up(ada, monkeypatch):
    monkeypatch.setattr(stores, "PATIENCE", 0.1)
    with ada.store.reopen() as reader, reader.reading():
        reader.db.execute("SELECT * FROM people").fetchall()
        failure = erasure.erase(ada, people.find(ada, "Zebedee Quux")).failure
    assert failure.remedy is Remedy.PURGE
    retention.purge(ada, retention.due(ada))
    assert not traces(ada)


def test_errors_are_typed_and_leave_commands_to_the_front_end(ada):
    with pytest.raises(NotFoundError):
        people.find(ada, "Nobody")
    with pytest.raises(ConflictError) as raised:
        people.add(ada, "Quux, Zebedee", {}, namesake=False)
    assert raised.value.remedy is Remedy.CONFIRM_NAMESAKE
    assert ADVICE.keys() == set(Remedy)
    for source in Path(tools.services.__file__).parent.glob("*.py"):
        assert not re.search(r"`palmgate |[ (]--[a-z]", source.read_text()), source
