import os

import device.pipeline.extractor  # noqa: F401
from device.daemon.runtime import caches


def test_a_door_keeps_its_own_kernels_and_those_of_two_other_versions(tmp_path):
    versions = [("a", 0), ("a", 1), ("b", 2), ("c", 3), ("c", 4), ("d", 5)]
    for sources, number in versions:
        for package in ("lines", "match"):
            (folder := tmp_path / f"kernels-{sources}" / f"{package}_{number}").mkdir(parents=True)
            (folder / "code.nbc").touch()
            os.utime(folder, (number, number))
    (tmp_path / "not ours" / "old").mkdir(parents=True)
    caches.keep_newest(tmp_path, set(tmp_path.glob("kernels-a/*_0")))
    assert sorted(folder.name for folder in tmp_path.glob("*/lines_*")) == [
        f"lines_{number}" for number in (0, 4, 5)
    ]
    assert not (tmp_path / "kernels-b").exists()
    assert (tmp_path / "not ours" / "old").exists()


def test_a_cache_that_others_may_use_is_left_alone(monkeypatch):
    pruned = []
    monkeypatch.setattr(caches, "keep_newest", lambda root, in_use: pruned.append(in_use))
    monkeypatch.delenv("CACHE_DIRECTORY", raising=False)
    caches.drop_old_caches()
    assert not pruned
    monkeypatch.setenv("CACHE_DIRECTORY", str(caches.CACHE.parent))
    caches.drop_old_caches()
    assert {folder.parent for folder in pruned[0]} == {caches.CACHE}
