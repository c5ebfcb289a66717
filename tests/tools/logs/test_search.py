import itertools

import pytest

from tests.support.logbook import MONDAY, Logbook
from tools.common.errors import InvalidError
from tools.common.progress import Feedback
from tools.logs import indexes, search
from tools.logs.search import Choice, Place
from tools.logs.store import take_in
from tools.site.db.store import Store
from tools.site.doors import doors

ADA = "P-00000000A1"
HAPPENINGS = (
    {"decision": "granted", "person": ADA},
    {"decision": "refused", "person": None},
    {"kind": "credential", "decision": "refused", "person": ADA},
    {"kind": "input", "event": "forced_open"},
    {"kind": "stop"},
)
CHOICES = [
    Choice(chosen, since, person=person, kind=kind, decision=decision)
    for chosen, since, person, kind, decision in itertools.product(
        [(), ("front",), ("front", "back")],
        [0, MONDAY + 2],
        [None, ADA],
        [None, "credential", "forced_open"],
        [None, "refused"],
    )
]


@pytest.fixture
def store(tmp_path):
    """Many of its events share a time, as those of a door with no clock do."""
    with Store(tmp_path, create=True) as store:
        for name in "front", "back":
            book = Logbook()
            for number, fields in enumerate(HAPPENINGS * 4):
                book.write(time=MONDAY + number // 6, **fields)
            take_in(store, doors.pair(store, name, book.key), book.lines)
        yield store


def test_pages_give_every_chosen_event_once_and_newest_first(store):
    without_indexes = [search.find(store, choice) for choice in CHOICES]
    indexes.make(store, Feedback())
    assert [search.find(store, choice) for choice in CHOICES] == without_indexes
    for choice in CHOICES:
        rows, before = [], None
        while places := search.page(store, choice, 3, before):
            rows, before = rows + [one.row for one in places], Place.parse(str(places[-1]))
        assert rows == list(search.find(store, choice))[::-1]
    assert len(search.find(store, Choice(("front",), person=ADA, decision="refused"))) == 4
    assert len(search.find(store, Choice(kind="forced_open"))) == 8


def test_no_filter_reads_events_that_it_does_not_show(store):
    asked = []
    indexes.make(store, Feedback())
    store.db.set_trace_callback(asked.append)
    for choice in CHOICES:
        search.page(store, choice, 3, Place(MONDAY + 3, 9))
    store.db.set_trace_callback(None)
    searches = [one for one in asked if "FROM events" in one]
    assert len(searches) >= len(CHOICES)
    for one in searches:
        plan = store.db.execute(f"EXPLAIN QUERY PLAN {one}").fetchall()
        assert all(step.startswith("SEARCH") for *_, step in plan if " events " in step)
        assert "json_" not in str(store.db.execute(f"EXPLAIN {one}").fetchall())


@pytest.mark.parametrize("text", ["", "nan_1", "1.5", "1.5_" + "9" * 30])
def test_a_place_that_is_none_is_refused(text):
    with pytest.raises(InvalidError):
        Place.parse(text)


def test_a_damaged_line_does_not_stop_the_indexing(store):
    store.db.execute("UPDATE events SET line = 'damaged' WHERE id = 1")
    indexes.make(store, Feedback())
    assert indexes.missing(store) == []
