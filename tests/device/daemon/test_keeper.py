import errno

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.formats import control
from device.formats.control import ControlError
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


@pytest.mark.parametrize("room_is_made", [False, True])
def test_a_revocation_that_cannot_be_saved_is_not_undone(bench, monkeypatch, room_is_made):
    with monkeypatch.context() as full:
        full.setattr("device.daemon.keeper.replace_file", no_space)
        assert not bench.install({2: Terms()})["gallery"]["saved"]
        assert [bench.present(1), bench.present(2)] == ["no_match", None]
    if room_is_made:
        bench.run(6)
    bench.restart()
    assert bench.present(1) == ("no_match" if room_is_made else "no_gallery")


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
