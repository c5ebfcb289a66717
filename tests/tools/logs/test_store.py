import copy
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.formats.chain import link_of
from tests.support.logbook import DAY, MONDAY, Logbook
from tools.common.errors import SiteError
from tools.logs import store as logs
from tools.logs.chain import Chain
from tools.logs.lines import parse
from tools.logs.store import pull
from tools.site.db.store import Store
from tools.site.doors import doors

ADA, BEN = "P-00000000A1", "P-00000000B2"


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "site", create=True) as store:
        yield store


def filled(count, book=None, first_day=0):
    book = book or Logbook()
    for day in range(first_day, first_day + count):
        best, second = (ADA, BEN) if day % 2 else (BEN, ADA)
        candidates = [{"person": one, "palm": 7, "score": 9} for one in (best, second)]
        book.write(time=MONDAY + day * DAY, person=best, candidates=candidates)
    return book


def pages(lines):
    return lambda after: [line for line in lines if link_of(line).seq > after][:3]


def day(number):
    return datetime.fromtimestamp(MONDAY + number * DAY, UTC)


@pytest.fixture
def book():
    return filled(10)


@pytest.fixture
def door(store, book):
    return doors.pair(store, "front", book.key)


def test_a_second_pull_takes_only_what_is_new(store, door, book):
    assert pull(store, door, pages(book.lines[:4])) == logs.Intake(4)
    assert pull(store, door, pages(book.lines)) == logs.Intake(6)
    assert pull(store, door, pages(book.lines)) == logs.take_in(store, door, book.lines)
    assert logs.last_seq(store, door) == logs.last_event(store, door)["seq"] == 10


def test_rotation_leaves_a_gap_that_is_told_once_and_a_stick_can_fill(store, door, book):
    pull(store, door, pages(book.lines[:2]))
    assert pull(store, door, pages(book.lines[6:])) == logs.Intake(4, ["events 3 to 6 are missing"])
    assert pull(store, door, pages(book.lines[6:])) == logs.Intake()
    assert logs.take_in(store, door, book.lines[:7]) == logs.Intake(4)
    assert (logs.gaps(store), logs.last_seq(store, door)) == ([], 10)


def test_a_damaged_line_is_named_and_the_others_are_kept(store, door, book):
    book.lines[3] = book.lines[3].replace(b'"score":9', b'"score":8')
    intake = logs.take_in(store, door, book.lines)
    assert intake == logs.Intake(9, ["event 4 is missing"], ["line 4 is damaged"])


@pytest.mark.parametrize("since", [2, 9])
def test_a_card_put_back_to_an_earlier_state_loses_neither_history(store, door, book, since):
    earlier = copy.deepcopy(book)
    pull(store, door, pages(filled(5, book, 10).lines))
    intake = pull(store, door, pages(filled(since, earlier, 20).lines))
    assert intake.new == since
    assert "went back from event 15 to 11" in intake.breaks[1]
    assert pull(store, door, pages(filled(1, earlier, 40).lines)) == logs.Intake(1)


def test_a_new_card_starts_again_and_the_old_ones_events_stay(store, door, book):
    pull(store, door, pages(book.lines[:8]))
    new = filled(3)
    door = doors.pair(store, "front", new.key, replace=True)
    assert pull(store, door, pages(new.lines)) == logs.Intake(3)
    assert logs.take_in(store, door, book.lines) == logs.Intake(2)
    assert logs.last_event(store, door)["door"] == new.reader
    assert set(logs.door_names(store).values()) == {"front"}


def test_another_doors_events_are_refused_whole(store, door, book):
    with pytest.raises(SiteError, match="not from front"):
        logs.take_in(store, door, book.lines + filled(1).lines)
    assert logs.last_event(store, door) is None


def test_purged_events_leave_no_gap_and_do_not_come_back(store, door, book):
    logs.take_in(store, door, book.lines[:8])
    assert logs.count_before(store, day(9)) == logs.purge(store, day(9)) == 8
    assert logs.take_in(store, door, book.lines) == logs.Intake(2)
    assert logs.gaps(store) == []


def test_the_id_of_a_purged_event_is_not_given_to_another(store, door, book):
    logs.take_in(store, door, book.lines[:8])
    assert [logs.purge(store, day(9)) for _ in range(2)] == [8, 0]
    logs.take_in(store, door, book.lines)
    assert store.db.execute("SELECT id FROM events ORDER BY id").fetchall() == [(9,), (10,)]


def test_an_event_with_an_untrusted_time_is_not_purged_early(store, door, book):
    book.write(time=5, time_trusted=False)
    logs.take_in(store, door, book.lines)
    assert logs.purge(store, day(30)) == 10


def test_an_erased_person_is_in_no_event_now_or_later_and_the_chain_holds(store, door, book):
    logs.take_in(store, door, book.lines[:4])
    assert logs.forget_person(store, 0xA1) == 4
    assert logs.take_in(store, door, book.lines) == logs.Intake(6)
    kept = store.db.execute("SELECT line, person FROM events").fetchall()
    assert ADA not in str(kept)
    chain = Chain(book.reader)
    for line, _ in kept:
        chain.add(parse(line.encode()))
    assert chain.gaps() == []


def test_a_persons_events_name_nobody_else(store, door, book):
    logs.take_in(store, door, book.lines)
    events = logs.of_person(store, 0xA1)
    assert [event["seq"] for event in events] == [2, 4, 6, 8, 10]
    assert BEN not in json.dumps(events)


@given(st.permutations(range(12)), st.integers(1, 12))
def test_the_gaps_are_just_what_is_missing_in_any_order(order, count):
    book, chain = filled(12), Chain("r")
    for index in order[:count]:
        chain.add(parse(book.lines[index]))
        chain = Chain("r", chain.to_json())
    missing = {seq for gap in chain.gaps() for seq in range(gap.after + 1, gap.before)}
    assert missing == {index + 1 for index in order[count:] if index < max(order[:count])}
    assert all(gap.lost for gap in chain.gaps())


def test_events_of_a_later_format_are_refused_whole_and_not_called_damaged(store, door, book):
    book.write(format=2, time="soon")
    with pytest.raises(SiteError, match="format 2, needs a newer Palmgate"):
        logs.take_in(store, door, book.lines)
    assert logs.last_event(store, door) is None


def test_keys_and_kinds_that_are_not_known_are_kept():
    book = Logbook()
    book.write("weather", rain=[1], quality={"tilt": "low"})
    assert parse(book.lines[0]) == json.loads(book.lines[0])
