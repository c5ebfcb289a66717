import json

import pytest

from device.models.load import default_model
from tools.services import erasure
from tools.site.db.store import Store
from tools.site.palms import training
from tools.site.people import people
from tools.training.adapt import Outcome
from tools.training.adapt import adapt as real_adapt
from tools.training.duplicates import Duplicates


@pytest.fixture
def adapted(palmgate, photos, monkeypatch):
    """A site whose training yields a model, and suspects its two palms of being one."""
    palmgate("enroll", "Ada", *photos("1R"))
    palmgate("enroll", "Bob", *photos("2R"))

    def adapt(palms, current, progress):
        return Outcome(default_model(), Duplicates([(palms[0].id, palms[1].id)]), "Fitted.")

    monkeypatch.setattr(training, "adapt", adapt)
    return palmgate


def has_model(palmgate):
    return bool(palmgate.sql("SELECT 1 FROM model WHERE forest IS NOT NULL"))


def test_a_site_too_small_to_learn_from_keeps_the_default(palmgate, photo, photos):
    assert palmgate("train").out
    palmgate("enroll", "Ada", *photos("1R"))
    assert palmgate("train").out
    assert not has_model(palmgate)
    assert palmgate.who(photo("1R", 3)) == ["Ada"]


def test_duplicates_are_named_and_the_model_kept_until_an_erasure(adapted, photo):
    line = adapted("train").out.splitlines()[0]
    assert all(word in line for word in ("duplicate", "Ada", "Bob"))
    ((one, other),) = json.loads(adapted("train", "--json").out)["duplicates"]
    assert line.endswith(f"{one} and {other}")
    assert adapted.who(photo("1R", 3)) == ["Ada"]
    assert has_model(adapted)
    assert "forest" in adapted("erase", "Bob", "--yes").out
    assert not has_model(adapted)


def test_only_palms_that_no_search_has_cleared_are_searched_for(adapted, monkeypatch):
    searched = []

    def adapt(palms, *rest):
        searched.append(sum(not palm.distinct for palm in palms))
        return real_adapt(palms, *rest)

    monkeypatch.setattr(training, "adapt", adapt)
    adapted("train")
    adapted.sql("UPDATE distinct_frames SET recipe = recipe - 1")
    adapted("train")
    adapted("train")
    assert searched == [0, 2, 0]


def test_a_duplicate_that_a_stricter_model_let_enrol_is_always_named(adapted, photo, monkeypatch):
    adapted("train")
    adapted.sql("UPDATE model SET calibration = json_set(calibration, '$.origin', 0.9)")
    adapted("enroll", "Aaron", photo("1R", 3))
    monkeypatch.setattr(training, "adapt", real_adapt)
    for _ in range(2):
        ((one, other),) = json.loads(adapted("train", "--json").out)["duplicates"]
        assert ("Ada" in one, "Aaron" in other) == (True, True)


def test_erasing_and_training_keep_a_stricter_calibration(adapted, photo, monkeypatch):
    adapted("train")
    adapted.sql("UPDATE model SET calibration = json_set(calibration, '$.origin', 0.9)")
    adapted("erase", "Bob", "--yes")
    assert adapted.who(photo("1R", 3)) == [None]
    monkeypatch.setattr(training, "adapt", real_adapt)
    adapted("train")
    assert adapted.who(photo("1R", 3)) == [None]


@pytest.mark.parametrize("fault", ["recipe = recipe - 1", "forest = substr(forest, 1, 999)"])
def test_a_model_that_no_longer_fits_gives_way_to_the_default(adapted, photo, fault):
    adapted("train")
    adapted.sql(f"UPDATE model SET {fault}")
    assert "default is in use" in adapted("identify", photo("1R", 3)).err
    assert not has_model(adapted)


def test_an_erasure_goes_through_during_training_and_voids_it(adapted, monkeypatch):
    def adapt(palms, current, progress):
        with Store(adapted.site) as other:
            erasure.delete(other, people.find(other, "Bob"))
        return Outcome(default_model(), Duplicates(), "Fitted.")

    monkeypatch.setattr(training, "adapt", adapt)
    assert "erased during training" in adapted("train", status=2).err
    assert not has_model(adapted)
