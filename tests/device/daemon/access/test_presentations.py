"""Whole hands before the whole daemon: queues, prints, swaps and doubt."""

import threading
from functools import cache
from random import Random
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from device.capture.relief.check import Relief, ReliefCheck, Surface
from device.daemon.access.enrolment import Enrolment
from device.daemon.access.refusals import Refusals
from device.daemon.runtime import assembly
from device.daemon.state.proof import record_proof
from device.formats import control
from device.formats.control import ControlError
from device.formats.members import show_id
from device.models.load import load_extractor
from device.outputs.events import Signal
from device.pipeline.locate.sides import Shown
from device.pipeline.retry import Reason
from tests.support.scenes import SceneMaker, lasting, most_flashes_in_a_second
from tools.demo.hands import Hand
from tools.research.datasets import BACKS, read_frame

ADA, BO, STRANGER = 1, 2, 3
QUARTER_PINS = {"ring_top": 18, "ring_right": 19, "ring_bottom": 20, "ring_left": 21}


@cache
def photo(person):
    image = Hand(person).show(2)
    return image, load_extractor().crop(image).corners


@pytest.fixture
def door(bench, monkeypatch):
    random = Random(0)  # so that the lights come in the same order at every run
    seeded = SimpleNamespace(randbelow=random.randrange, choice=random.choice)
    monkeypatch.setattr("device.capture.flash.secrets", seeded)
    bench.cropped = False
    bench.restart()
    return bench


@pytest.fixture
def make(tmp_path):
    return SceneMaker(tmp_path / "scenes")


@pytest.fixture
def shirt(make):
    return lambda grey=90, room=0.0: make.shirt(photo(ADA)[0].shape, grey, room)


def play(door, scenes):
    """Each presentation's person if it was granted, and otherwise its reason."""
    before, unlocks = len(door.events("presentation")), door.unlocks
    door.camera.stage.play(scenes)
    door.run(0.1)
    while not door.camera.finished:
        door.run(0.1)
    events = door.events("presentation")[before:]
    assert door.unlocks - unlocks == sum(event["decision"] == "granted" for event in events)
    assert most_flashes_in_a_second(door.light) <= 3
    return [event["reason"] or int(event["person"][2:], 16) for event in events]


def counted(door):
    return len(door.door.refusals.ages(door.clocks.monotonic()))


def judging(monkeypatch, *surfaces):
    """Make the check give these verdicts in turn, and the last from then on."""
    verdicts = list(surfaces)

    def judge(*_):
        surface = verdicts.pop(0) if verdicts[1:] else verdicts[0]
        if surface is None:  # the frames make no sense under their lights
            return Relief(Surface.DOUBTFUL, "as the test says")
        return Relief(surface, "as the test says", slopes=object())

    monkeypatch.setattr(ReliefCheck, "judge", judge)


@pytest.mark.parametrize(("grey", "room"), [(155, 1.0), (32, 0.0)])
def test_a_queue_with_a_body_in_view_and_repeated_tries(door, make, shirt, grey, room):
    scenes, body = [], shirt(90, room)
    for person in (ADA, STRANGER, STRANGER, BO, BO):
        hand = make.hand(*photo(person), grey=grey, room=room)
        scenes += [lasting(body, 0.3, (30, 0)), lasting(hand, 1.1, (-25, 30))]
    assert play(door, scenes) == [ADA, "no_match", "no_match", BO, BO]


def test_a_second_try_between_two_flashes_is_a_second_presentation(door, make, shirt):
    hand = make.hand(*photo(STRANGER))
    scenes = [lasting(hand, 0.28), lasting(shirt(), 0.14), lasting(hand, 0.6)]
    assert play(door, scenes) == ["no_match"] * 2


def test_one_hand_straight_after_another(door, make):
    order = (ADA, BO, STRANGER, ADA)
    scenes = [lasting(make.hand(*photo(person)), 0.6) for person in order]
    assert play(door, scenes) == [ADA, BO, "no_match", ADA]


@pytest.mark.parametrize(
    ("person", "answer", "grey"), [(ADA, ADA, 32), (STRANGER, "no_match", 155)]
)
def test_a_palm_that_stays_is_answered_once_though_it_jumps_and_turns(
    door, make, person, answer, grey
):
    image, corners = photo(person)
    turn = cv2.getRotationMatrix2D(corners.mean(axis=0).tolist(), 12, 1.05)
    turned = cv2.warpAffine(image, turn, image.shape[::-1]), cv2.transform(corners[None], turn)[0]
    poses = [make.hand(*pose, grey=grey) for pose in (photo(person), turned)]
    scenes = [lasting(poses[n % 2], 0.9, (40 * (n % 3), -20)) for n in range(4)]
    assert play(door, scenes) == [answer]


def test_a_fault_after_the_verdict_does_not_bring_a_second_verdict(door, make, monkeypatch):
    conclude = door.door.conclude
    monkeypatch.setattr(door.door, "conclude", lambda reading: (conclude(reading), 1 / 0))
    assert play(door, [lasting(make.hand(*photo(ADA)), 1.2, (60, 0))]) == [ADA, "fault"]


def test_someone_who_only_stands_there_gets_no_event_and_few_flashes(door, shirt):
    body, before = shirt(90, 0.5), len(door.light.history)
    assert play(door, [lasting(body, 5, (40, 10))]) == []
    assert (len(door.light.history) - before) / 5 <= 7  # five switchings each


def test_a_hand_that_cannot_be_read_gets_advice_and_one_event_and_then_a_verdict(door, make):
    dark, hand = make.hand(*photo(ADA), grey=20), make.hand(*photo(ADA))
    assert play(door, [lasting(dark, 2.5), lasting(hand, 0.6)]) == ["too_dark", ADA]
    assert play(door, [lasting(dark, 0.3)]) == ["too_dark"]
    assert counted(door) == 0


def test_something_too_near_to_look_like_a_hand_gets_advice(door, make):
    assert play(door, [lasting(make.flat(np.full((480, 640), 190, np.uint8)), 1)]) == ["no_hand"]


def test_a_print_is_refused_once_and_counts(door, make):
    assert play(door, [lasting(make.flat(photo(ADA)[0]), 2, (20, 0))]) == ["print"]
    (event,) = door.events("presentation")
    assert (event["decision"], event["person"]) == ("refused", None)
    assert event["candidates"][0]["person"] == show_id(ADA)
    assert event["relief"]["strength"] < 0.01
    assert counted(door) == 1


def test_a_strangers_relief_does_not_vouch_for_a_members_print(door, make):
    copy, hand = make.flat(photo(ADA)[0]), make.hand(*photo(STRANGER))
    for first, second in ((copy, hand), (hand, copy)):
        for seconds in (0.11, 0.16, 0.3):
            door.ask(control.ClearAlarms())
            assert ADA not in play(door, [lasting(first, seconds), lasting(second, 0.5)])


def test_doubt_that_a_further_flash_settles_costs_nothing(door, make, monkeypatch):
    judging(monkeypatch, Surface.DOUBTFUL, Surface.SKIN)
    assert play(door, [lasting(make.hand(*photo(ADA)), 1)]) == [ADA]
    assert counted(door) == 0


def test_paper_is_final(door, make, monkeypatch):
    judging(monkeypatch, Surface.DOUBTFUL, Surface.PAPER, Surface.SKIN)
    assert play(door, [lasting(make.hand(*photo(ADA)), 2)]) == ["print"]


def test_after_a_copy_of_a_palm_one_lucky_flash_is_not_enough(door, make, monkeypatch):
    skin, paper = Surface.SKIN, Surface.PAPER
    judging(monkeypatch, paper, skin, skin, paper, skin)
    ada = [lasting(make.hand(*photo(ADA)), 1.1)]
    assert play(door, ada) + play(door, ada) == ["print"] * 2
    assert play(door, [lasting(make.hand(*photo(BO)), 0.3)]) == [BO]  # as quick as ever
    assert play(door, ada) == [ADA]


def test_a_flash_that_fits_no_order_gives_a_recording_no_second_guess(door, make, monkeypatch):
    judging(monkeypatch, None, Surface.SKIN, None)
    assert play(door, [lasting(make.hand(*photo(ADA)), 1.1)]) == ["doubtful"]


def test_a_fist_gets_advice(door, make):
    fist = cv2.circle(np.zeros((576, 1024), np.uint8), (512, 288), 135, 155, cv2.FILLED)
    assert play(door, [lasting(make.flat(fist), 1)]) == ["no_hand"]


def test_a_camera_that_drops_a_frame_of_every_flash_is_a_fault(door, make, monkeypatch):
    capture = door.camera.capture

    def dropping(after=None):
        frame = capture(after)
        lit = [one for one in door.light.history if one.time <= frame.time][-1].lit
        return capture(frame.time) if lit == {"top", "left"} else frame

    monkeypatch.setattr(door.camera, "capture", dropping)
    door.camera.stage.play([lasting(make.hand(*photo(ADA)), 2)])
    door.run(2)
    assert any("drops frames" in str(event["detail"]) for event in door.events("fault"))
    assert door.unlocks == 0


def test_lasting_doubt_asks_for_another_try_and_counts(door, make, monkeypatch):
    judging(monkeypatch, Surface.DOUBTFUL)
    hand = make.hand(*photo(ADA))
    assert play(door, [lasting(hand, 6)]) == ["doubtful"] * 2
    assert play(door, [lasting(hand, 0.3)]) == ["doubtful"]  # leaving early is no free try
    assert {event["decision"] for event in door.events("presentation")} == {"retry"}
    assert counted(door) == 3


def test_a_doubtful_print_is_not_settled_by_another_hand(door, make, monkeypatch):
    judging(monkeypatch, Surface.DOUBTFUL, Surface.SKIN)
    scenes = [lasting(make.flat(photo(ADA)[0]), 0.3), lasting(make.hand(*photo(STRANGER)), 1.2)]
    assert play(door, scenes) == ["doubtful", "no_match"]


def test_enrolment_goes_on_with_a_body_in_view_and_takes_no_print(door, make, shirt):
    replies = []
    asking = threading.Thread(target=lambda: replies.append(door.ask(control.Capture(count=2))))
    asking.start()
    while not door.door.enrolment:
        door.run(0.1)
    hand, copy, body = make.hand(*photo(STRANGER)), make.flat(photo(STRANGER)[0]), shirt()
    scenes = [lasting(one, 0.8) for one in (hand, body, copy, body, hand)]
    assert play(door, scenes) == ["print"]
    asking.join()
    assert len(replies[0]["sizes"]) == 2
    assert "like a print" in replies[0]["advice"][0]


@pytest.fixture
def back(data):
    image = read_frame(data / BACKS / "0000004_right" / "s1_01.jpg")
    return image, load_extractor().crop(image).corners


def test_a_back_is_told_to_turn_over_and_is_no_stranger(door, make, back, monkeypatch):
    shown, show = [], door.door.wiring.show
    monkeypatch.setattr(door.door.wiring, "show", lambda one: (shown.append(one), show(one)))
    scenes = [lasting(make.hand(*back), 1.5), lasting(make.hand(*photo(ADA)), 0.6)]
    assert play(door, scenes) == ["back", ADA]
    assert door.events("presentation")[0]["decision"] == "retry"
    assert Signal.TURN_OVER in shown
    assert counted(door) == 0


def test_a_member_who_is_taken_for_a_back_passes_unless_backs_come_too_often(
    door, make, monkeypatch
):
    monkeypatch.setattr(Shown, "is_back", True)
    ada = [lasting(make.hand(*photo(ADA)), 0.6)]
    assert play(door, ada) == [ADA]
    for _ in range(8):
        door.door.misgivings.add(door.clocks.monotonic())
    assert play(door, ada) == ["back"]
    monkeypatch.setattr(Shown, "is_back", False)
    assert play(door, ada) == [ADA]


def test_what_the_locator_is_unsure_of_opens_for_a_member_and_is_no_stranger(
    door, make, monkeypatch
):
    monkeypatch.setattr("device.pipeline.locate.locator.ODDS_FOR_CROP", 100)
    assert play(door, [lasting(make.hand(*photo(ADA)), 0.6)]) == [ADA]
    assert play(door, [lasting(make.flat(photo(ADA)[0]), 0.6)]) == ["print"]
    door.door.clear_alarms()
    assert play(door, [lasting(make.hand(*photo(STRANGER)), 4)]) == ["no_hand"]
    assert counted(door) == 0


def test_backs_give_no_more_guesses_than_would_raise_the_alarm(door, make, monkeypatch):
    monkeypatch.setattr(Shown, "is_back", True)
    door.door.misgivings = Refusals(range(3000, 0, -100), door.clocks.monotonic())
    assert not door.door.misgivings.wait(door.clocks.monotonic())
    assert play(door, [lasting(make.hand(*photo(ADA)), 0.6)]) == ["back"]


def test_enrolment_takes_no_back(door, make, back):
    door.door.enrolment = enrolment = Enrolment(1)
    play(door, [lasting(make.hand(*back), 0.8)])
    assert (enrolment.images, enrolment.advice) == ([], [Reason.BACK])


def test_a_door_that_accepts_prints_says_so_and_lights_the_whole_ring(door, make):
    assert door.status()["accepts_prints"] is False
    door.restart(accept_prints=True)
    assert play(door, [lasting(make.flat(photo(ADA)[0]), 0.5)]) == [ADA]
    assert {len(switching.lit) for switching in door.light.history} == {0, 4}
    assert (door.status()["accepts_prints"], door.status()["faults"]) == (True, {})


@pytest.fixture
def real_door(door, monkeypatch):
    """The simulated camera, at a door that takes it for a real one and keeps its own pins."""
    monkeypatch.setattr(assembly, "SimulatedCamera", type("Other", (), {}))
    monkeypatch.setattr(assembly.Backends, "__post_init__", lambda _: None)
    return door


@pytest.mark.parametrize("pins", [{}, QUARTER_PINS])
def test_a_real_door_opens_to_no_palm_until_its_quarters_are_proved(real_door, make, pins):
    door, hand = real_door, [lasting(make.hand(*photo(ADA)), 0.5)]
    door.restart(pins=pins)
    record_proof(door.door.config, simulated=True)
    door.restart(pins=pins)
    assert play(door, hand) == ["ring_unproved"]
    assert (door.status()["serving"], list(door.status()["faults"])) == (False, ["ring"])
    with pytest.raises(ControlError, match="accept_prints"):
        door.ask(control.Capture())
    record_proof(door.door.config)
    door.restart(pins=pins)
    assert play(door, hand) == [ADA if pins else "ring_unproved"]


def test_a_one_piece_ring_works_if_prints_are_accepted(real_door, make):
    real_door.restart(accept_prints=True)
    assert play(real_door, [lasting(make.hand(*photo(ADA)), 0.5)]) == [ADA]
    assert any(change.high for change in real_door.pins.header.transitions(13))
