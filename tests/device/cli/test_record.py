import json
import stat

import numpy as np
import pytest

from device.capture.shows import read_frame
from device.capture.stage import Stage
from device.cli.record import record
from device.daemon.runtime.backends import Backends
from device.formats.config import Config
from device.models.load import load_extractor
from device.outputs.clock import SimulatedClock
from device.outputs.simulated import Header
from tests.device.daemon import conftest as daemon
from tests.support.scenes import SceneMaker, lasting
from tools.demo.hands import Hand

bench, clocks = daemon.bench, daemon.clocks


@pytest.fixture
def backends(tmp_path):
    config = Config(output="relay", state=tmp_path / "recorder", camera={"exposure_us": 1500})
    return Backends(config, tmp_path / "recorder" / "stage")


def test_a_hand_and_a_print_replay_as_what_they_were(backends, bench, tmp_path):
    make, image = SceneMaker(tmp_path / "scenes"), Hand(1).show(2)
    hand = make.hand(image, load_extractor().crop(image).corners, room=0.5)
    for scene, drift in ((hand, (0, 0)), (make.flat(image), (30, -20))):
        Stage(backends.stage).play([lasting(scene, 1.6, drift)])
    assert record(backends, tmp_path / "saved", 2, 60, SimulatedClock()) == 0
    assert not Header(backends.stage).transitions(backends.config.pins.relay)

    saved = sorted((tmp_path / "saved").iterdir())
    first, second = (json.loads((one / "scenes.json").read_text())["scenes"] for one in saved)
    assert (len(first), len(second)) == (3, 3)
    assert second[0]["drift"] == pytest.approx((30, -20), abs=6)
    for name, original in hand["lit"].items():
        copy = saved[0] / first[0]["lit"][name]
        assert np.abs(read_frame(copy) - read_frame(tmp_path / original).astype(int)).mean() < 4
        assert stat.S_IMODE(copy.stat().st_mode) == 0o600

    bench.cropped = False
    bench.restart()
    for one in saved:
        one.rename(bench.camera.stage.folder / "hands" / one.name)
    bench.run(6)
    assert [event["reason"] for event in bench.events("presentation")] == [None, "print"]


def test_it_says_when_the_time_has_run_out(backends, tmp_path, capsys):
    assert record(backends, tmp_path / "saved", 1, 1, SimulatedClock()) == 1
    assert "Time ran out after 0 of 1" in capsys.readouterr().err
