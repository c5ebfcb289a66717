import pytest

from device.models.drawn import DRAWN
from device.pipeline.match.gallery import Gallery
from tests.support.sites import enrolled
from tools.common.images import read_image
from tools.common.progress import Feedback
from tools.site.db.store import Store
from tools.site.palms import templates
from tools.site.palms.search import Search
from tools.site.palms.training import train


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "site", create=True) as store:
        enrolled(store, "Ada", 0)
        enrolled(store, "Bo", 1)
        yield store


def answer(search, hand):
    found = search.identify(search.extractor.extract(read_image(DRAWN[hand])))
    return found.candidate.name if found.matched else None


def test_a_search_starts_without_reading_a_template(store, monkeypatch):
    with monkeypatch.context() as starting:
        starting.delattr(templates, "of_palm")
        search = Search(store, Feedback())
    assert answer(search, 1) == "Bo"


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM summaries",
        "UPDATE summaries SET data = zeroblob(length(data))",
        "UPDATE summaries SET recipe = recipe - 1",
        "UPDATE summaries SET newest = 0",
    ],
)
def test_a_missing_damaged_or_stale_summary_is_made_again(store, harm):
    before = store.db.execute("SELECT * FROM summaries").fetchall()
    store.db.execute(harm)
    assert answer(Search(store, Feedback()), 0) == "Ada"
    assert store.db.execute("SELECT * FROM summaries").fetchall() == before


def test_a_palm_erased_during_a_search_is_passed_over_and_its_summary_gone(store):
    search = Search(store, Feedback())
    with Store(store.folder) as other:
        other.db.execute("DELETE FROM people WHERE name = 'Ada'")
    assert store.db.execute("SELECT count(*) FROM summaries").fetchone() == (1,)
    assert [answer(search, 0), answer(search, 1)] == [None, "Bo"]


def test_removing_a_palm_does_not_lay_out_the_whole_gallery_again(store, monkeypatch):
    search = Search(store, Feedback())
    store.db.execute("DELETE FROM people WHERE name = 'Bo'")
    monkeypatch.delattr(Gallery, "put")
    search.refresh()
    assert [answer(search, 0), answer(search, 1)] == ["Ada", None]


def test_an_unchanged_site_is_not_read_again(store, monkeypatch):
    search = Search(store, Feedback())
    monkeypatch.delattr("tools.site.palms.search.states")
    search.refresh()
    assert answer(search, 0) == "Ada"


def test_enrolling_and_training_are_in_the_audit_trail(store):
    enrolled(store, "Ada", 0)  # which adds nothing
    train(store, Feedback())
    select = "SELECT action FROM audit WHERE action IN ('enroll', 'train') ORDER BY id"
    assert [action for (action,) in store.db.execute(select)] == ["enroll", "enroll", "train"]
