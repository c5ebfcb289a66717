import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from tools.demo.hands import Hand


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Start the real command, or a script that wraps it, on a new site."""
    monkeypatch.setenv("PALMGATE_SITE", str(tmp_path / "site"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))

    def launch(*arguments, script=None):
        entry = ["-c", script] if script else ["-m", "tools.cli"]
        command = [sys.executable, *entry, *map(str, arguments)]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=tmp_path, stdout=pipe, stderr=pipe, text=True)

    first = launch("init")
    assert "Made a site" in first.communicate()[0]
    return launch


@pytest.fixture
def run(start):
    """Run the real command to its end, check its status, and return its output."""

    def finish(*arguments, status=0, script=None):
        process = start(*arguments, script=script)
        out, err = process.communicate(timeout=300)
        assert status in (None, process.returncode), err
        return out

    return finish


@pytest.fixture(scope="session")
def hands(tmp_path_factory):
    """Four images of one synthetic hand."""
    folder, hand = tmp_path_factory.mktemp("hands"), Hand(1)
    for shot in range(4):
        Image.fromarray(hand.show(shot)).save(folder / f"{shot}.png")
    return sorted(folder.iterdir())
