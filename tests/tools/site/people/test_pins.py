import hashlib
from collections import Counter

import pytest

from tools.site.db.store import Store
from tools.site.people import people, pins


@pytest.fixture
def store(tmp_path, monkeypatch):
    """With a quick hash, as a thousand of the real one take half a minute."""
    monkeypatch.setattr(pins, "pin_verifier", lambda _, pin: hashlib.sha1(pin.encode()).hexdigest())
    with Store(tmp_path / "site", create=True) as store, store.writing():
        yield store


def test_no_length_fills_beyond_one_in_ten_thousand(store):
    drawn = [pins.draw(store, people.insert(store, f"P{n}").id) for n in range(1150)]
    assert len(set(drawn)) == len(drawn)
    assert Counter(map(len, drawn)) == {6: 100, 7: 1000, 8: 50}


def test_a_pin_that_is_taken_is_drawn_again(store, monkeypatch):
    draws = iter([42, 42, 42, 43, 44])
    monkeypatch.setattr(pins.secrets, "randbelow", lambda _: next(draws))
    ada, bo = people.insert(store, "Ada").id, people.insert(store, "Bo").id
    assert [pins.draw(store, one) for one in (ada, bo, ada)] == ["000042", "000043", "000044"]
