from unittest.mock import Mock

import pytest

from device.formats.events import HoldEnded
from device.formats.log import LogUnavailableError


def test_with_a_full_log_the_door_opens_and_the_gap_is_counted_across_a_restart(bench):
    log = bench.door.journal._log
    log.db.execute("PRAGMA max_page_count = 1")  # no more than it has
    while not bench.door.journal.failure:
        bench.door.record(HoldEnded())
    for _ in range(2):
        bench.show(1)
    assert bench.unlocks == 2
    lost = bench.status()["events_lost"]
    assert lost >= 3
    bench.restart()
    bench.show(1)
    assert [gap["lost"] for gap in bench.events("gap")] == [lost]
    assert bench.status()["events_lost"] == 0


@pytest.mark.parametrize("remains", [None, b"", b"no database at all" * 999])
def test_a_destroyed_log_is_told_of_and_no_id_is_used_again(bench, remains):
    last = bench.events()[-1]["seq"]
    (bench.folder / "events.db").unlink()
    if remains is not None:
        (bench.folder / "events.db").write_bytes(remains)
    bench.restart()
    assert bench.present(1) is None
    first = bench.events()[0]
    assert (first["kind"], first["cause"]) == ("gap", "damaged")
    assert first["seq"] > last


def test_damage_in_the_middle_costs_only_that_event(bench):
    before, path = bench.events(), bench.folder / "events.db"
    path.write_bytes(path.read_bytes().replace(b'"kind":"command"', b'"kind":"commanD"'))
    bench.restart()
    assert bench.events() == [event for event in before if event["kind"] != "command"]
    bench.run(6)
    assert len(bench.events("gap")) == 1


def test_a_repair_that_fails_is_not_tried_again_for_each_hand(bench, monkeypatch):
    (bench.folder / "events.db").write_bytes(b"no database at all" * 999)
    with monkeypatch.context() as full:
        salvage = Mock(side_effect=LogUnavailableError("the disk is full"))
        full.setattr("device.daemon.state.journal.salvage", salvage)
        bench.restart()
        bench.show(1)
        bench.show(1)
    assert (bench.unlocks, salvage.call_count) == (2, 1)
    bench.clocks.sleep(600)
    bench.run(1)
    assert [gap["cause"] for gap in bench.events("gap")] == ["damaged", "unwritable"]
