import errno
import os

import pytest

from device.daemon.state import blocklist
from device.formats import control
from device.formats.control import ControlError
from device.formats.members import Terms
from device.formats.revocations import Ledger, Revocation


def revoking(*people):
    return Ledger(frozenset(Revocation(person, 7) for person in people)).pack()


def test_a_revocation_outlives_galleries_restarts_and_one_damaged_copy(bench):
    bench.ask(control.Revocations(), revoking(1))
    bench.install({1: Terms(), 2: Terms()})
    for copy in ("revocations.1", "revocations.2"):
        (bench.folder / copy).write_bytes(b"damage" * 9)
        bench.restart()
    assert [bench.present(1), bench.present(2)] == ["revoked", None]
    assert [event["person"] for event in bench.events("revocation")] == ["P-0000000001"]


def test_a_lost_list_locks_the_door_until_the_site_itself_sends_one(bench):
    bench.ask(control.Revocations(), revoking(1))
    for copy in bench.folder.glob("revocations.*"):
        copy.unlink()
    bench.restart()
    assert "is lost" in bench.ask(control.Revocations(), revoking())["faults"]["revocations"]
    assert bench.present(1) == "revocations_lost"
    assert bench.ask(control.Revocations(mend=True), revoking())["serving"]


def test_a_revocation_that_cannot_be_saved_holds_and_says_so(bench, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as full:
        full.setattr(os, "posix_fallocate", no_room)
        faults = bench.ask(control.Revocations(), revoking(1))["faults"]
        assert "could not be saved" in faults["revocations"]
        assert bench.present(1) == "revoked"
    bench.run(6)
    bench.restart()
    assert (bench.present(1), bench.status()["faults"]) == ("revoked", {})


def test_a_full_list_yields_to_the_sites(bench, monkeypatch):
    monkeypatch.setattr(blocklist, "MOST", 30)
    bench.ask(control.Revocations(), revoking(*range(100, 130)))
    assert [event["count"] for event in bench.events("revocation")] == [30]
    with pytest.raises(ControlError, match="at most 30"):
        bench.ask(control.Revocations(), revoking(1))
    bench.ask(control.Revocations(mend=True), revoking(1))
    assert [bench.present(1), bench.present(2)] == ["revoked", None]
