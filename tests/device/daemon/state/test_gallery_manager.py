import errno
import gc
import io
import os
import threading
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.formats import control
from device.formats.control import ControlError
from device.formats.envelope import LARGEST, GalleryError
from device.formats.keys import show_key
from device.formats.members import Terms


def no_space(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_refused_gallery_changes_nothing(bench):
    stale, good = bench.gallery({}), bench.gallery({1: Terms()})
    bench.ask(control.Install(), good)
    for bad in (stale, bench.gallery({})[:-1], b""):
        with pytest.raises(ControlError):
            bench.ask(control.Install(), bad)
    assert (bench.folder / "gallery").read_bytes() == good
    assert len(bench.events("gallery_refused")) == 3
    assert bench.present(1) is None


@pytest.mark.parametrize("harm", ["damaged", "deleted", "replaced by the one before"])
def test_the_door_never_goes_back_to_an_earlier_gallery(bench, harm):
    stored = bench.folder / "gallery"
    earlier, current = stored.read_bytes(), bench.gallery({2: Terms()})
    bench.ask(control.Install(), current)
    stored.unlink()
    if harm != "deleted":
        stored.write_bytes(current[:-1] if harm == "damaged" else earlier)
    bench.restart()
    assert bench.present(1) == "no_gallery"
    with pytest.raises(ControlError, match="has had number 2"):
        bench.ask(control.Install(), earlier)
    assert bench.ask(control.Install(), current)["serving"]


def let_it_save(bench):
    for _ in range(2):  # a try from while the disk was full may still be under way
        bench.run(6)
        for thread in threading.enumerate():
            if thread.name == "save":
                thread.join()


def test_hands_are_read_while_a_gallery_is_saved_late(bench, monkeypatch):
    with monkeypatch.context() as full:
        full.setattr(os, "posix_fallocate", no_space)
        bench.install({2: Terms()})
    done = threading.Event()
    monkeypatch.setattr(os, "posix_fallocate", lambda *_: done.wait(60))
    bench.run(6)
    assert bench.present(2) is None
    assert not bench.status()["gallery"]["saved"]
    done.set()
    let_it_save(bench)
    assert bench.status()["gallery"]["saved"]


@pytest.mark.parametrize("room_is_made", [False, True])
def test_a_revocation_that_cannot_be_saved_is_not_undone(bench, monkeypatch, room_is_made):
    with monkeypatch.context() as full:
        full.setattr(os, "posix_fallocate", no_space)
        assert not bench.install({2: Terms()})["gallery"]["saved"]
        assert [bench.present(1), bench.present(2)] == ["no_match", None]
    if room_is_made:
        let_it_save(bench)
    bench.restart()
    assert bench.present(1) == ("no_match" if room_is_made else "no_gallery")


@pytest.mark.parametrize("call", ["write", "fsync"])
def test_a_disk_that_fails_midway_does_not_stop_a_revocation(bench, monkeypatch, call):
    real, calls = getattr(os, call), iter(range(1000))

    def failing(descriptor, *data):
        if ".spare" in str(Path(f"/proc/self/fd/{descriptor}").readlink()) and (
            not data or next(calls) > 0
        ):
            no_space()
        return real(descriptor, *data)

    with monkeypatch.context() as failed:
        failed.setattr(os, call, failing)
        assert not bench.install({2: Terms()})["gallery"]["saved"]
        with pytest.raises(ControlError):
            bench.ask(control.Install(), bytes(50_000))
        assert [bench.present(1), bench.present(2)] == ["no_match", None]
    let_it_save(bench)
    assert bench.present(2) is None
    bench.restart()
    assert [bench.present(1), bench.present(2)] == ["no_match", None]


def test_a_palm_that_rots_while_in_force_locks_the_door_and_is_reported(bench):
    stored = bench.folder / "gallery"
    good = stored.read_bytes()
    stored.write_bytes(good[:200] + bytes(8) + good[208:])
    assert bench.present(1) == "fault"
    status = bench.status()
    assert not status["serving"]
    assert "damaged" in status["faults"]["gallery"]
    assert not bench.ask(control.Install(), good)["faults"]
    assert bench.present(1) is None


def test_a_gallery_cut_short_or_too_large_changes_nothing_and_takes_no_room(bench):
    gallery_manager, file = bench.door.gallery_manager, bench.gallery({})
    held = (bench.folder / "gallery.spare").stat().st_size
    for size, message in ((20 * held, "cut short"), (LARGEST + 1, "at most")):
        with pytest.raises(GalleryError, match=message):
            gallery_manager.install(io.BytesIO(file), size)
    assert (bench.folder / "gallery.spare").stat().st_size == held
    assert bench.present(1) is None


def test_a_gallery_stays_open_only_as_long_as_it_is_in_use(bench):
    def descriptors():
        return len(list(Path("/proc/self/fd").iterdir()))

    gc.collect()
    before, in_use = descriptors(), bench.door.gallery_manager.current
    for _ in range(2):
        bench.install({2: Terms()})
    assert [palm.person for palm in in_use.gallery.palms] == [1, 2]
    del in_use
    assert descriptors() == before


def test_memory_is_given_back_once_the_last_hand_has_left_a_replaced_gallery(bench, monkeypatch):
    being_read, given = bench.door.gallery_manager.current, []
    bench.install({2: Terms()})
    monkeypatch.setattr("device.daemon.state.gallery_manager.trim_heap", lambda: given.append(True))
    bench.run(6)
    assert not given
    del being_read
    bench.run(12)
    assert len(given) == 1


def test_a_new_key_is_obeyed_only_with_a_good_gallery(bench):
    gallery_manager, former = bench.door.gallery_manager, bench.gallery({1: Terms()})
    bench.site, bench.number = Ed25519PrivateKey.generate(), 0
    key, file = show_key(bench.site.public_key()), bench.gallery({2: Terms()})
    with pytest.raises(GalleryError):
        gallery_manager.install(io.BytesIO(file), len(file) - 1, key)
    assert bench.ask(control.Install(), former)["site_key"] != key
    gallery_manager.install(io.BytesIO(file), len(file), key)
    bench.restart()
    assert [bench.present(1), bench.present(2)] == ["no_match", None]
    with pytest.raises(ControlError, match="another site"):
        bench.ask(control.Install(), former)


def test_another_site_must_be_meant_and_starts_afresh(bench):
    theirs = bench.gallery({1: Terms()})
    assert bench.ask(control.Pair(site_key=show_key(bench.site.public_key())))["serving"]
    bench.site, bench.number = Ed25519PrivateKey.generate(), 0
    key = show_key(bench.site.public_key())
    with pytest.raises(ControlError, match="--replace"):
        bench.ask(control.Pair(site_key=key))
    assert not bench.ask(control.Pair(site_key=key, replace=True))["serving"]
    with pytest.raises(ControlError, match="another site"):
        bench.ask(control.Install(), theirs)
    assert bench.install({2: Terms()})["gallery"]["number"] == 1


@pytest.mark.parametrize(("spoilt", "serving"), [([9], True), ([5000], True), ([9, 5000], False)])
def test_one_copy_of_the_memory_is_enough_and_with_none_the_door_is_shut(bench, spoilt, serving):
    memory = bytearray((bench.folder / "memory").read_bytes())
    for at in spoilt:
        memory[at] ^= 1
    (bench.folder / "memory").write_bytes(memory)
    bench.restart()
    assert bench.status()["serving"] is serving
