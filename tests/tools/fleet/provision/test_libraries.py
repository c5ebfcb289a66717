import shutil

import pytest

from tests.support.pi import tiny_library
from tools.common.errors import SiteError
from tools.common.progress import Feedback
from tools.fleet.provision import libraries, package
from tools.fleet.provision.libraries import PIS, Target, fetch, locked


def test_the_lock_is_read_for_the_doors_python_and_not_for_this_one():
    old, new = ({one.pin for one in locked(target)} for target in PIS)
    assert [pin.split("=")[0] for pin in old ^ new] == ["numpy", "numpy"]
    assert all(one.digests for one in locked(PIS[0]))


def test_a_32_bit_system_is_refused():
    with pytest.raises(SiteError, match="64-bit"):
        Target("armv7l", "3.11")


def test_a_library_is_fetched_once_and_only_with_its_hash(tmp_path, monkeypatch):
    (tmp_path / "requirements.lock").write_text(tiny_library(tmp_path / "index"))
    monkeypatch.setattr(package, "system_folder", lambda: tmp_path)
    monkeypatch.setenv("PALMGATE_WHEELS", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    (wheel,) = fetch(locked(PIS[1]), PIS[1], Feedback())
    with wheel.open("ab") as file, monkeypatch.context() as offline:
        offline.setattr(libraries, "_download", None)
        assert fetch(locked(PIS[1]), PIS[1], Feedback()) == [wheel]
        file.write(b"spoilt")
    shutil.copy(wheel, tmp_path / "index")
    with pytest.raises(SiteError, match="DO NOT MATCH THE HASHES"):
        fetch(locked(PIS[1]), PIS[1], Feedback())
