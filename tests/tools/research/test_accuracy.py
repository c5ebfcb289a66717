import pytest

from device.models.load import default_model
from device.pipeline.match.gallery import Gallery
from device.pipeline.match.recogniser import Recogniser
from device.pipeline.retry import Reason, RetryError
from tools.evaluation.rates import Rate
from tools.research.accuracy import crossfit
from tools.research.accuracy.matching import search_many
from tools.research.accuracy.open_set import Check, enrol, open_set, read
from tools.research.datasets import COEP, HANDS_11K, TONGJI, list_palms


@pytest.mark.parametrize(("dataset", "probes"), [(TONGJI, 4000), (COEP, 291), (HANDS_11K, 657)])
def test_the_protocols_have_their_published_sizes_and_keep_a_person_in_one_part(
    data, dataset, probes
):
    palms = list_palms(data, dataset)
    assert sum(len(palm.probes) for palm in palms) == probes
    assert len({(p.person, p.part) for p in palms}) == len({p.person for p in palms})


def test_no_model_has_seen_the_probe_or_the_gallery(data, monkeypatch):
    monkeypatch.setattr(crossfit, "_fit", lambda dataset, part, seed: part)
    for palm in list_palms(data, TONGJI)[:8]:
        for fold in range(2):
            assert crossfit.unseen_people(palm, fold) not in (palm.part, fold, fold + 2)


def test_retries_are_misses_and_a_stolen_image_is_a_stranger_matched(data):
    palms = list_palms(data, TONGJI)[:8:2]

    def reader(palm, image):
        if image == palms[0].probes[0]:
            raise RetryError(Reason.BLURRED)
        return read(palm, palms[1].probes[0] if image == palms[0].probes[1] else image)

    errors = open_set(palms, reader, lambda *_: default_model())
    assert (errors.retries, errors.missed) == (Rate(1, 40), Rate(2, 40))
    assert (errors.strangers_matched, errors.mistaken) == (Rate(1, 39), Rate(0, 39))


def test_searching_many_galleries_at_once_gives_the_recognisers_scores(data):
    palms, model = list_palms(data, TONGJI)[:20], default_model()
    enrolled, probe = enrol(palms, 0), read(palms[0], palms[0].probes[0])
    subsets = [enrolled.palms[:1], enrolled.palms[2:5], enrolled.palms]
    ids = [frozenset(palm.id for palm in subset) for subset in subsets]
    for subset, decision in zip(subsets, search_many(probe, enrolled, ids, model), strict=True):
        expected = Recogniser(model).identify(probe, Gallery(subset))
        assert [c.score for c in decision.candidates] == [c.score for c in expected.candidates]


def test_a_check_fails_above_its_target_or_with_no_trials():
    assert Check("", "", Rate(1, 4000), 1 / 4000).holds
    assert not Check("", "", Rate(2, 4000), 1 / 4000).holds
    assert not Check("", "", Rate(0, 0), 0).holds
