import errno
import io
import os
from itertools import combinations, count

import pytest

from device.daemon.state import gallery_manager, installed_gallery
from device.daemon.state.folder import door_key
from device.daemon.state.gallery_file import File
from device.daemon.state.gallery_manager import GalleryManager
from device.daemon.state.persistent_state import PersistentState
from device.formats import control
from device.formats.control import ControlError
from device.formats.envelope import DamagedError
from device.formats.keys import parse_door_key
from device.formats.members import Terms
from device.formats.rules import DoorRules, Mode
from tests.support.galleries import part_of, sealed


@pytest.fixture
def part(bench, contents_of):
    def part(members, dropped=(), **more):
        bench.number += 1
        base, door = bench.door.persistent_state.values.latest, bench.status()["key"]
        made = part_of(contents_of(members), base, members, dropped, **more)
        return sealed(made, bench.number, bench.site, parse_door_key(door))

    return part


@pytest.fixture
def send(bench, part):
    return lambda *what, **more: bench.ask(control.InstallPart(), part(*what, **more))


@pytest.fixture
def start(bench, monkeypatch):
    """Starts only the gallery manager, which is quicker than the door."""
    monkeypatch.setattr(installed_gallery, "warm_up", lambda *_: None)

    def start():
        bench.stack.callback((state := PersistentState(bench.folder / "memory")).close)
        return GalleryManager(bench.folder, door_key(bench.folder), state)

    return start


def members(manager):
    return manager.current and sorted(manager.current.contents.members)


def records_of(bench, person):
    """Each one's sealed bytes, as they are on the disk."""
    installed = bench.door.gallery_manager.current
    regions = map(installed.region_of, installed.contents.records[person])
    return [region.read(region.size, 0) for region in regions]


def on_disk(bench, records):
    files = [path.read_bytes() for path in bench.folder.glob("gallery*")]
    ends = [end for record in records for end in (record[:16], record[-16:])]
    return any(end in file for end in ends for file in files)


def no_space(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_parts_are_in_force_at_once_and_leave_nothing_of_those_who_have_gone(bench, send):
    status = send({3: Terms(), 4: Terms()})
    assert (status["gallery"]["number"], status["gallery"]["palms"]) == (2, 4)
    gone, searching = (
        records_of(bench, 1) + records_of(bench, 4),
        bench.door.gallery_manager.current,
    )
    assert on_disk(bench, gone)
    send({2: Terms(hours=())}, [1, 4])
    assert not on_disk(bench, gone)
    assert [palm.person for palm in searching.gallery.palms] == [1, 2, 3, 4]
    for _ in range(2):
        assert [bench.present(who) for who in (1, 2, 3)] == ["no_match", "outside_hours", None]
        bench.restart()


def test_a_new_model_takes_the_former_off_the_disk(bench, send, contents_of):
    former = records_of(bench, None)
    send({}, model=contents_of({}).model, model_stamp=7)
    assert not on_disk(bench, former)
    bench.restart()
    assert (bench.door.gallery_manager.holdings().model, bench.present(1)) == (7, None)


def test_a_refused_part_changes_nothing(bench, part, start):
    whole, older = (bench.folder / "gallery").read_bytes(), part({3: Terms()})
    taken, missed_one = part({}, [1]), part({3: Terms()})
    bench.ask(control.InstallPart(), taken)
    stored, good = (bench.folder / "gallery.parts").read_bytes(), part({3: Terms()})
    damaged = good[:200] + bytes(8) + good[208:]
    for bad in (older, taken, missed_one, good[:-1], damaged, b"", bench.gallery({1: Terms()})):
        with pytest.raises(ControlError):
            bench.ask(control.InstallPart(), bad)
    for bad in (whole, good):
        with pytest.raises(ControlError):
            bench.ask(control.Install(), bad)
    assert (bench.folder / "gallery.parts").read_bytes() == stored
    assert members(bench.door.gallery_manager) == members(start()) == [2]


def test_a_lost_or_damaged_part_never_brings_older_rights_back(bench, send, start):
    path, states = bench.folder / "gallery.parts", [b""]
    for mode in (Mode.ANY, Mode.PALM, Mode.PALM_AND_PIN):  # rules outdate no record
        send({}, rules=DoorRules(mode=mode))
        states.append(path.read_bytes())
    _, first, second, good = states
    flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in range(0, len(good), 97)]
    for wrong in (b"", first, second, good[:-1], first + good[len(second) :], *flipped):
        path.write_bytes(wrong)
        assert not start().current
    path.unlink()
    bench.restart()
    assert bench.present(1) == "no_gallery"
    with pytest.raises(ControlError, match="needs a whole gallery"):
        bench.ask(control.ListHoldings())
    assert not bench.install({2: Terms()})["faults"]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("whole", [False, True])
def test_a_kill_at_any_write_leaves_the_old_gallery_or_the_new(
    bench, send, part, start, monkeypatch, whole
):
    send({3: Terms()})
    gone, seen = records_of(bench, 1) + records_of(bench, 3), set()
    file = bench.gallery({2: Terms(), 4: Terms()}) if whole else part({4: Terms()}, [1, 3])
    kept = {
        name: (bench.folder / name).read_bytes() for name in ("gallery", "gallery.parts", "memory")
    }

    def mortal(real):
        def call(*arguments):
            if (step := next(steps)) == last and real.__name__ == "pwrite":
                descriptor, data, at = arguments
                real(descriptor, data[: len(data) // 2], at)
            if step >= last:
                raise Killed
            return real(*arguments)

        return call

    for last in count():
        for name, data in kept.items():
            (bench.folder / name).write_bytes(data)
        manager, steps, finished = start(), count(), True
        with monkeypatch.context() as dying:
            for name in ("pwrite", "fsync", "ftruncate", "unlink", "replace"):
                dying.setattr(os, name, mortal(getattr(os, name)))
            try:
                manager.install(io.BytesIO(file), len(file)) if whole else manager.install_part(
                    file
                )
            except Killed:
                finished = False
        after = start()
        assert members(after) in ([[2, 4]] if finished else [[1, 2, 3], [2, 4]]), last
        assert len(after.current.gallery.palms) == len(members(after))
        assert on_disk(bench, gone) == (1 in members(after))
        seen.add(len(members(after)))
        if finished:
            break
    assert seen == {2, 3}


def test_on_a_full_disk_a_part_is_refused_so_that_a_whole_gallery_comes(bench, send, monkeypatch):
    monkeypatch.setattr(File, "write", no_space)
    with pytest.raises(ControlError, match="could not be saved"):
        send({}, [1])
    assert members(bench.door.gallery_manager) == [1, 2]
    assert bench.install({2: Terms()})["gallery"]["saved"]


def test_templates_that_cannot_be_overwritten_are_a_fault_until_they_are(bench, send, monkeypatch):
    gone = records_of(bench, 1)
    with monkeypatch.context() as failing:
        failing.setattr(gallery_manager, "overwrite", no_space)
        assert "overwritten" in send({}, [1])["faults"]["gallery"]
        with pytest.raises(ControlError, match="needs a whole gallery"):
            send({})
    bench.run(6)
    assert not bench.status()["faults"]
    assert not on_disk(bench, gone)


@pytest.mark.parametrize(("limit", "most"), [("MOST_PARTS", 2), ("MOST_PART_BYTES", 35_000)])
def test_parts_do_not_pile_up(bench, send, monkeypatch, limit, most):
    monkeypatch.setattr(gallery_manager, limit, most)
    send({1: Terms()})
    send({1: Terms()})
    with pytest.raises(ControlError, match="many parts"):
        bench.ask(control.ListHoldings())
    bench.install({1: Terms()})
    assert not (bench.folder / "gallery.parts").exists()
    assert send({})["gallery"]["number"] == 5


def test_a_door_starts_without_reading_a_palm_and_soon_finds_a_damaged_one(bench, send, start):
    send({3: Terms()})
    path = bench.folder / "gallery.parts"
    path.write_bytes((good := path.read_bytes())[:200] + bytes(8) + good[208:])
    manager = start()
    assert members(manager) == [1, 2, 3]
    with pytest.raises(DamagedError):
        manager.current.contents.palms[2].open()
    for _ in range(2):
        manager.retry_writes()
    assert not manager.current
    assert "damaged" in manager.failure


@pytest.mark.parametrize("how", ["refused", "interrupted"])
def test_a_whole_gallery_that_was_not_taken_leaves_no_templates(bench, send, start, how):
    stale, spare = bench.gallery({1: Terms()}), bench.folder / "gallery.spare"
    send({}, [1])
    room = spare.stat().st_size
    if how == "refused":
        with pytest.raises(ControlError, match="has had number"):
            bench.ask(control.Install(), stale)
    else:
        spare.write_bytes(stale)
        start()
    assert spare.read_bytes() == bytes(room)


def test_a_power_cut_that_loses_any_unsynced_writes_leaves_the_old_gallery_or_the_new(
    bench, send, part, start, monkeypatch
):
    send({3: Terms()})
    gone, file = records_of(bench, 1) + records_of(bench, 3), part({4: Terms()}, [1, 3])
    paths = [bench.folder / name for name in ("gallery", "gallery.parts", "memory")]
    kept, by_inode = [path.read_bytes() for path in paths], {p.stat().st_ino: p for p in paths}
    manager, synced, pending, cuts, pwrite = start(), [], [], [], os.pwrite

    def write(descriptor, data, at):
        pending.append((by_inode[os.fstat(descriptor).st_ino], data, at))
        return pwrite(descriptor, data, at)

    def sync(descriptor):
        for size in range(len(pending)):  # all of them is the first cut of the next sync
            cuts.extend([*synced, *some] for some in combinations(pending, size))
        path = by_inode.get(os.fstat(descriptor).st_ino)
        synced.extend(one for one in pending if one[0] == path)
        pending[:] = [one for one in pending if one[0] != path]

    with monkeypatch.context() as watching:
        watching.setattr(os, "pwrite", write)
        watching.setattr(os, "fsync", sync)
        manager.install_part(file)
    assert not pending
    seen = []
    for writes in [*cuts, synced]:
        for path, data in zip(paths, kept, strict=True):
            path.write_bytes(data)
        for path, data, at in writes:
            with path.open("r+b") as out:
                pwrite(out.fileno(), data, at)
        after = start()
        assert members(after) in ([1, 2, 3], [2, 4])
        assert len(after.current.gallery.palms) == len(members(after))
        assert on_disk(bench, gone) == (1 in members(after))
        seen.append(members(after))
    assert (seen[0], seen[-1]) == ([1, 2, 3], [2, 4])
