import numpy as np
import pytest

from device.models.load import default_model, load_extractor
from device.pipeline.locate.crop import whole
from device.pipeline.match.gallery import Gallery, Palm
from device.pipeline.match.recogniser import Recogniser
from tools.common.images import read_image
from tools.research.datasets import TONGJI, list_palms
from tools.training import adapt as module
from tools.training.duplicates import SitePalm, find_duplicates
from tools.training.fit import passes
from tools.training.table import Table, View


@pytest.fixture(scope="module")
def folders(data):
    return list_palms(data, TONGJI)[:24:2]


@pytest.fixture(autouse=True)
def short_reference(monkeypatch):
    table = Table.reference()
    monkeypatch.setattr(Table, "reference", lambda: table.where(np.arange(len(table)) % 5 == 0))


def adapt(palms):
    return module.adapt(palms, default_model().calibration)


def site_palm(index, images):
    crops = [whole(read_image(image)) for image in images]
    templates = tuple(load_extractor().describe(crop).template for crop in crops)
    return SitePalm(Palm(index, index, templates), crops)


@pytest.fixture(scope="module")
def palms(folders):
    return [site_palm(index, folder.enrolled[:3]) for index, folder in enumerate(folders[:9])]


def test_the_adapted_model_knows_members_from_strangers(palms, folders):
    recogniser, describe = Recogniser(adapt(palms).model), load_extractor().describe
    gallery = Gallery(palm.enrolled for palm in palms)
    probes = [describe(whole(read_image(folder.probes[0]))) for folder in folders]
    assert [recogniser.identify(p, gallery).matched for p in probes] == [True] * 9 + [False] * 3


def test_a_small_site_never_loosens_a_vote_and_still_knows_other_cameras(palms):
    table, default = Table.reference(), default_model()
    votes = adapt(palms).model.votes(table.features), default.votes(table.features)
    assert (votes[0] <= votes[1]).all()
    members = table["genuine"] & (table["view"] == View.OTHER_CAMERAS)
    ours, theirs = (passes(table, each, default.calibration)[members].mean() for each in votes)
    assert ours > theirs - 0.01


def test_duplicates_are_named_and_left_out(palms, folders, monkeypatch):
    fitted, harvest = set(), module.harvest

    def spy(known, *rest):
        fitted.update(palm.person for palm in known)
        return harvest(known, *rest)

    monkeypatch.setattr(module, "harvest", spy)
    assert adapt([*palms, site_palm(50, folders[2].probes[:3])]).duplicates.pairs == [(2, 50)]
    assert fitted == set(range(9)) - {2}


def test_a_palm_under_three_names_is_found_and_a_persons_own_is_no_duplicate(palms, folders):
    again = [site_palm(50 + n, folders[2].probes[n : n + 2]) for n in (0, 2)]
    own = SitePalm(Palm(60, 4, palms[4].enrolled.templates), palms[4].crops)
    found = find_duplicates([*palms, *again, own], lambda: None).pairs
    assert found == [(2, 50), (2, 52), (50, 52)]


def test_a_palm_under_four_names_is_not_hidden_by_its_own_copies(palms, folders):
    again = [site_palm(50 + n, folders[2].enrolled[n : n + 3]) for n in range(3)]
    assert {(2, 50), (2, 51)} <= set(find_duplicates([*palms, *again], lambda: None).pairs)


def test_a_duplicate_is_found_though_the_newest_images_are_unusable(palms):
    dark = whole(np.zeros((128, 128), np.uint8))
    twins = [
        SitePalm(Palm(id, id, palms[0].enrolled.templates), [*palms[0].crops, dark])
        for id in (1, 2)
    ]
    assert find_duplicates(twins, lambda: None).pairs == [(1, 2)]


def test_a_distinct_palm_is_not_searched_for_again_but_is_still_found(palms, folders):
    twin = site_palm(50, folders[2].probes[:3])
    assert find_duplicates([*palms, twin], lambda: None).distinct == set(range(9))
    unread = [SitePalm(palm.enrolled, None, distinct=True) for palm in palms]
    found = find_duplicates([twin, *unread], lambda: None)
    assert (found.pairs, found.distinct) == ([(2, 50)], set())


def test_a_forest_that_does_worse_is_discarded(palms, monkeypatch):
    fit_forest = module.fit_forest

    def backwards(table):
        table.rows["genuine"] = ~table["genuine"]
        return fit_forest(table)

    monkeypatch.setattr(module, "fit_forest", backwards)
    outcome = adapt(palms)
    assert outcome.model is None
    assert "discarded" in outcome.summary


@pytest.mark.parametrize("people", [0, 1, 5])
def test_a_tiny_site_keeps_the_default(palms, people):
    outcome = adapt(palms[:people])
    assert outcome.model is None
    assert "6 people" in outcome.summary
