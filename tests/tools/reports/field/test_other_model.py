import json
from time import monotonic
from types import SimpleNamespace

import pytest

from device.daemon.access.reading import Reading, Shot, SkinTest
from device.models.load import default_model, load_extractor
from device.pipeline.match.gallery import Gallery, Palm
from device.pipeline.match.recogniser import Recogniser
from tools.demo.hands import Hand
from tools.reports.field.other_model import OtherModel


@pytest.mark.parametrize("shown", [1, 2])
def test_an_event_holds_what_gives_its_scores_again_and_stays_small(shown):
    extract, model = load_extractor().extract, default_model()
    installed = SimpleNamespace(
        gallery=Gallery([Palm(1, 1, (extract(Hand(1).show(0)).template,))]),
        recogniser=Recogniser(model),
        edition=SimpleNamespace(number=1),
        model="0123456789ab",
    )
    reading, sample = (
        Reading(installed, 5, SkinTest(None), monotonic()),
        extract(Hand(shown).show(1)),
    )
    decision = installed.recogniser.identify(sample, installed.gallery)
    reading.take(None, [Shot(None, sample, decision, 0.01, 0.01)] * 5, lambda _: False)
    event, same = reading.report(), OtherModel("default", model)
    frames = same.rescore(event["frames"], event["recipe"])
    for frame, logged in zip(frames, event["frames"], strict=True):
        assert frame.least - 0.1 < logged["score"] < frame.most + 0.1
    exact = 2 if decision.matched else 5  # a stranger is too weak for any forest to matter
    assert sum(frame.least == frame.most for frame in frames) == exact
    assert len(json.dumps(event, separators=(",", ":"))) < 950
    assert same.rescore([{"person": "P-0000000001", "score": 9}], event["recipe"]) is None
    assert same.rescore(event["frames"], event["recipe"] - 1) is None
    for features in ("AAAA", "A"):
        assert same.rescore([event["frames"][0] | {"features": features}], event["recipe"]) is None
