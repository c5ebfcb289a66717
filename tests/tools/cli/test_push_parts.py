import pytest

from device.daemon.control import sessions
from device.daemon.state import gallery_manager
from device.formats import control
from device.pipeline.match.calibration import Calibration
from device.pipeline.match.model import Model
from tests.support import benched
from tests.support.benched import ADA, BO, CY
from tools.fleet import gallery, gallery_versions
from tools.site.db.store import Store
from tools.site.palms import cached
from tools.site.palms.model import save_model

fleet = benched.fleet


@pytest.fixture
def front(palmgate, fleet):
    front = fleet.door("front")
    palmgate("push")
    return front


def parts(door):
    return len(door.door.gallery_manager.current.regions) - 1


def templates_at(door):
    return sum(len(palm.sketches) for palm in door.door.gallery_manager.current.contents.palms)


def test_only_what_has_changed_is_read_and_sent(palmgate, fleet, front, monkeypatch):
    fleet.enrol("Cy", CY)
    read, templates = [], cached.templates
    monkeypatch.setattr(cached, "templates", lambda *how: read.append(how) or templates(*how))
    assert palmgate("push").out == "front: gallery 2 is in force, with 3 people.\n"
    assert (len(read), parts(front), front.present(CY)) == (1, 1, None)
    assert (front.folder / "gallery.parts").stat().st_size < 30_000

    front.online = False
    palmgate("people", "set", "Ada", "--hours", "never")
    palmgate("push", status=1)
    palmgate("erase", "Bo", "--yes", status=None)
    front.online = True
    assert palmgate("push").out == "front: gallery 3 is in force, with 2 people.\n"
    assert [front.present(ADA), front.present(BO), parts(front)] == ["outside_hours", "no_match", 2]
    assert palmgate("push").out == "front: current.\n"


@pytest.mark.parametrize("table", ["templates", "summaries"])
def test_a_damaged_cache_is_made_again_for_a_part(palmgate, fleet, front, table):
    fleet.enrol("Cy", CY)
    with Store(palmgate.site) as store:
        store.db.execute(f"UPDATE {table} SET data = zeroblob(length(data))")
    palmgate("push")
    assert (parts(front), front.present(CY)) == (1, None)


def test_an_erasure_says_so_if_the_door_could_not_overwrite(palmgate, front, monkeypatch):
    def fail(_):
        raise OSError(5, "Input/output error")

    monkeypatch.setattr(gallery_manager, "overwrite", fail)
    assert palmgate("erase", "Bo", "--yes", "--json", status=1).lines[0]["doors"] == ["front"]


def test_a_model_goes_with_a_part_when_it_has_changed(palmgate, front):
    before = front.door.gallery_manager.current
    model = Model(before.contents.model.to_bytes())
    model.calibration = Calibration(9, 9, 9)
    with Store(palmgate.site) as store:
        save_model(store, model)
    palmgate("push")
    after = front.door.gallery_manager.current
    assert (after.contents.model.calibration, parts(front)) == (model.calibration, 1)
    assert after.model != before.model


def test_a_palm_that_could_not_be_read_goes_with_the_next_part(palmgate, fleet, front, monkeypatch):
    fleet.enrol("Cy", CY)
    with monkeypatch.context() as unreadable:
        unreadable.setattr(cached, "templates", lambda *_: {})
        unreadable.setattr("tools.site.palms.templates.load_frame", lambda *_: None)
        assert "with 2 people" in palmgate("push").out
    palmgate("people", "set", "Ada", "--card", "7")
    assert "with 3 people" in palmgate("push").out
    assert front.present(CY) is None


@pytest.mark.parametrize("damaged", [1, 2])
def test_a_palm_goes_again_once_its_damaged_images_are_mended(palmgate, fleet, front, damaged):
    fleet.enrol("Cy", CY)
    chosen = f"(SELECT id FROM frames ORDER BY id DESC LIMIT {damaged})"
    palmgate.sql(f"UPDATE frames SET png = x'00' WHERE id IN {chosen}")
    palmgate.sql(f"DELETE FROM templates WHERE frame IN {chosen}")
    palmgate("push", status=None)
    assert templates_at(front) == 6 - damaged
    fleet.enrol("Cy", CY)  # the original photographs
    palmgate("push")
    assert (templates_at(front), front.present(CY)) == (6, None)


@pytest.mark.parametrize("why", ["lost part", "many parts", "many people", "old door", "overtaken"])
def test_a_door_that_cannot_take_a_part_gets_a_whole_gallery(palmgate, front, monkeypatch, why):
    palmgate("people", "set", "Ada", "--hours", "never")
    palmgate("push")
    palmgate("people", "set", "Bo", "--hours", "never")
    match why:
        case "lost part":
            (front.folder / "gallery.parts").unlink()
            front.restart()
            assert not front.status()["serving"]
        case "many parts":
            monkeypatch.setattr(gallery_manager, "MOST_PARTS", 1)
        case "many people":
            monkeypatch.setattr(gallery, "MOST_CHANGED", 0)
        case "old door":
            monkeypatch.setattr(sessions, "LIVE", sessions.BY_STICK)
        case "overtaken":
            palmgate("door", "gallery", "front", file := front.folder / "carried")
            issue = gallery_versions.issue_part

            def overtaken(*how):
                front.ask(control.Install(), file.read_bytes())
                return issue(*how)

            monkeypatch.setattr(gallery_versions, "issue_part", overtaken)
    assert "is in force, with 2 people" in palmgate("push").out
    held = front.door.gallery_manager.current.contents.members
    assert (parts(front), [terms.hours for terms in held.values()]) == (0, [(), ()])
