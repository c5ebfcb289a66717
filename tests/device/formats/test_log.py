import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.formats.chain import breaks, intact_lines, link_of, write_line
from device.formats.log import EventLog, LogDamagedError, LogUnavailableError, salvage


@pytest.fixture
def path(tmp_path):
    return tmp_path / "events.db"


def filled(path, count, most=1000):
    with closing(EventLog(path, "door", most)) as log:
        log.db.execute("PRAGMA synchronous = OFF")
        for number in range(count):
            log.append({"kind": "test", "time": -number, "detail": "x" * 300})
        return log.read(0, 9999)


@given(st.text(max_size=200) | st.just('","hash":"' + "0" * 64 + '"}{"seq":9,'))
def test_any_text_stays_one_checkable_line(text):
    link, line = write_line(7, "before", "door", {"detail": text})
    assert link_of(line.encode()) == link
    assert json.loads(line)["detail"] == text
    assert intact_lines(b'{"seq":1,"cut' + line.encode() + b"\0") == {7: line.encode()}


def test_the_chain_runs_through_restarts_and_a_clock_that_runs_backwards(path):
    filled(path, 3)
    lines = filled(path, 3)
    assert [json.loads(line)["id"] for line in lines] == [f"door-{n}" for n in range(1, 7)]
    assert not list(breaks(lines))


def test_a_changed_removed_or_moved_event_shows(path):
    a, b, c = filled(path, 3)
    assert list(breaks([a, b.replace(b"test", b"best"), c])) == ["line 2 is damaged"]
    assert list(breaks([a, c])) == ["event 3 does not follow event 1"]
    assert list(breaks([c], link_of(a)))
    assert list(breaks([b, a]))


def test_the_oldest_go_and_the_file_stops_growing(path):
    filled(path, 200, most=50)
    size = path.stat().st_size
    lines = filled(path, 400, most=50)
    assert [link_of(line).seq for line in lines] == list(range(551, 601))
    assert path.stat().st_size <= size + 4096


def test_salvage_keeps_all_but_what_was_overwritten(path):
    lines = filled(path, 100)
    wreck = bytearray(path.read_bytes())
    wreck[:4096] = b"\xff" * 4096
    wreck[wreck.index(lines[40]) + 50] ^= 1
    path.write_bytes(wreck)
    with pytest.raises(LogDamagedError):
        filled(path, 0)
    salvage(path)
    assert filled(path, 0) == lines[:40] + lines[41:]
    assert path.with_suffix(".damaged").read_bytes() == wreck


def test_a_newer_log_is_left_alone(path):
    filled(path, 1)
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(LogUnavailableError, match="newer"):
        filled(path, 1)


def test_format_1_can_always_be_read():
    line = (
        b'{"seq":1,"format":1,"id":"abcdefgh-1","door":"abcdefgh","kind":"stop","time":1.5,'
        b'"time_trusted":true,"previous":"",'
        b'"hash":"45f960eb44590086c813ff911ecad2784378639a123ff55fe65cb50347f4d896"}'
    )
    assert link_of(line).seq == 1
