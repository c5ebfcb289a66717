import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real palms. Without it a test skips, except in CI, where it fails."""
    beside = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("PALMGATE_DATA", beside))
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"no real palms at {folder}: set PALMGATE_DATA")
    return folder.resolve()
