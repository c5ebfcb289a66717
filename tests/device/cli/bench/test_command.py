import json
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

from device.cli.bench import BenchError, trial
from device.cli.bench.hands import Hands
from device.cli.main import main
from device.models.drawn import DRAWN
from tests.support.rig import ROOT, keep_bytecode

AS_ON_A_DOOR = """
import sys
sys.modules.update(dict.fromkeys(["tools", "sklearn", "scipy", "PIL"]))
from device.cli.bench import trial
trial.IDLE_SECONDS = 0.1
from device.cli.main import main
main()
"""


def test_it_needs_no_config_nor_the_hosts_libraries_and_leaves_nothing(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("b")
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PALMGATE_DOOR_CONFIG": "missing"}
    keep_bytecode(environment)
    options = ["--json", "--palms", "30", "--searches", "4", "--all-cores", "--scratch", scratch]
    command = [sys.executable, "-c", AS_ON_A_DOOR, "bench", DRAWN[0], *options]
    result = json.loads(subprocess.check_output(command, env=environment))
    (one,) = result["trials"]
    assert "your own" in result["method"]
    assert (one["palms"], one["searches"]["matched"], one["searches"]["refused"]) == (30, 2, 2)
    assert 0 < one["resident_mb"] <= one["peak_mb"]
    assert not list(scratch.iterdir())


def test_distractors_are_all_different():
    palms = list(Hands(DRAWN[:1]).palms(20))
    assert len({palm.sketches.tobytes() for palm in palms}) == 20


@pytest.mark.parametrize("option", [["--palms", "0"], ["--palms", "20001"], ["--searches", "0"]])
def test_a_size_out_of_range(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["bench", *option])
    assert option[0] in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--scratch", "nowhere"], "can write to no folder nowhere"),
        (["--scratch", "file"], "can write to no folder file"),
        (["--scratch", 100 * "x"], "at most 70 bytes"),
        (["ada-left"], "ada-left is missing, or user"),
    ],
)
def test_a_bad_path_is_named_before_anything_is_compiled(
    arguments, cause, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch(0o700)
    (tmp_path / (100 * "x")).mkdir()
    with pytest.raises(SystemExit, match="2"):
        main(["bench", *arguments])
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_an_image_without_a_palm_is_named(tmp_path):
    cv2.imwrite(str(tmp_path / "wall.png"), np.zeros((480, 640), np.uint8))
    (tmp_path / "notes.txt").write_text("no image")
    (tmp_path / "empty").mkdir()
    for path in tmp_path.iterdir():
        with pytest.raises(BenchError, match=f"{path.name}' shows no usable palm"):
            Hands([path])


def test_it_does_not_fill_the_doors_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(trial, "LEFT_FREE", 1 << 60)
    with pytest.raises(BenchError, match="--scratch"):
        trial.check_room(tmp_path, 100)
