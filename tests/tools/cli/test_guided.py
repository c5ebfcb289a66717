import io
from dataclasses import replace
from itertools import count

import pytest
from PIL import Image

from device.formats import control
from tests.support import benched
from tests.support.benched import ADA, CY, DI, crop

fleet = benched.fleet


@pytest.fixture
def front(fleet):
    """Each list in its `queue` is the palms that are shown at one request for a hand."""
    door, showings = fleet.door("front"), count()
    door.queue, door.door.cropped, answer = [], True, door.answer

    def show():
        for palm in door.queue.pop(0) if door.queue else ():
            path = door.folder / "shown.png"
            Image.fromarray(crop(palm, next(showings) % 7)).save(path)
            door.camera.stage.present([path])
            door.run(0.5)
            while not door.camera.finished:
                door.run(0.1)

    def answering(request, payload, caller):
        def tell(news, data):
            caller.tell(news, data)
            if news.get("taken") == 0:
                show()

        if isinstance(request, control.Export):
            show()
        return answer(request, payload, replace(caller, tell=tell))

    door.answer = answering
    return door


def consents(palmgate):
    return [name for (name,) in palmgate.sql("SELECT name FROM people WHERE consent IS NOT NULL")]


def test_both_hands_are_taken_and_a_passer_by_is_not(palmgate, front):
    front.queue = [[CY, CY, DI, DI], [CY, ADA, CY, CY], [CY] * 4, [DI] * 4, [DI]]
    said = palmgate("enroll", "Cy", "--door", "front", "--consent")
    assert "not all one hand" in said.err
    assert "same hand as before" in said.err
    assert said.out.endswith("Cy was recognised.\n")
    assert (palmgate.palms()["Cy"], consents(palmgate), front.unlocks) == ([3, 4], ["Cy"], 1)


def test_nobody_is_enrolled_without_consent_or_under_a_second_name(palmgate, front, monkeypatch):
    for typed, status, words in (("", 2, "add --consent"), ("no\n", 1, "have not agreed")):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        assert words in palmgate("enroll", "Cy", "--door", "front", status=status).err
    assert not front.events("captured")
    palmgate("people", "add", "Cyd")
    assert "If you meant Cyd" in palmgate("enroll", "Cy", "--door", "front", status=2).err
    order = "enroll", "Cy", "--door", "front", "--consent", "--seconds", 1
    front.queue = [[ADA] * 4]
    assert "already enrolled as Ada" in palmgate(*order, status=1).err
    assert "time ran out after 0 of 4" in palmgate(*order, status=1).err
    assert (list(palmgate.palms()), front.unlocks) == (["Ada", "Bo", "Cyd"], 0)


def test_walking_through_everyone_at_a_reader_that_admits_none(palmgate, front, monkeypatch):
    palmgate.sql("DELETE FROM door_groups")
    for name in ("Cy", "Di", "Ed"):
        palmgate("people", "add", name)
    monkeypatch.setattr("sys.stdin", io.StringIO("s\n\ny\nq\n"))
    front.queue = [[DI] * 4, [CY], [DI]]
    said = palmgate("enroll", "--door", "front", "--hands", 1)
    assert "Not recognised" in said.err
    assert "Di was recognised" in said.out
    assert "two hands" not in said.err
    assert said.out.endswith("Still to enrol: 2 people.\n")
    assert (palmgate.palms()["Di"], consents(palmgate), front.unlocks) == ([4], ["Di"], 0)
