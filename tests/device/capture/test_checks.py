import cv2
import pytest

from device.capture import simulated
from device.capture.checks import check_hardware
from device.capture.light import Level
from device.capture.settings import CameraSettings
from device.capture.simulated import SimulatedCamera
from device.capture.stage import Stage
from device.outputs.clock import SimulatedClock
from device.outputs.pins import PinError
from device.outputs.settings import PinSettings
from device.outputs.simulated import Header, SimulatedPins


@pytest.fixture
def failures(tmp_path):
    def failures(wiring=None, lens=7.0, make_pins=lambda: SimulatedPins(tmp_path)):
        clock = SimulatedClock()

        def make_camera(light):
            camera = SimulatedCamera(light, tmp_path, clock=clock, seed=0)
            camera.focus(lens)
            return camera

        settings = CameraSettings(lens_position=lens)
        checks = check_hardware(make_pins, make_camera, wiring or PinSettings(), settings, clock)
        assert [check.name for check in checks] == ["pins", "camera", "light", "focus"]
        header = Header(tmp_path)
        assert not any(transition.high for transition in header.transitions(17))
        assert not header.level(12) | header.level(13)
        return {check.name: check.detail for check in checks if not check.ok}

    return failures


@pytest.fixture
def stage(tmp_path):
    return Stage(tmp_path)


def test_a_sound_reader_passes(failures, stage, picture):
    stage.present([picture()])
    assert failures() == {}


def test_a_real_hand_passes(failures, stage, data):
    stage.present(sorted((data / "tongji-hands").iterdir())[:1])
    assert failures() == {}


def test_with_nothing_in_view_it_asks_for_a_palm(failures):
    found = failures()
    assert found.keys() == {"light", "focus"}
    assert "hold a palm" in found["light"]


@pytest.mark.parametrize(
    ("grey", "daylight", "remedy"),
    [(60, 0, "exposure_us = 8000"), (245, 0, "exposure_us = 1000"), (140, 5, "shade the reader")],
)
def test_bad_light_gets_its_remedy(failures, stage, picture, grey, daylight, remedy):
    stage.present([picture(grey=grey)], daylight=daylight)
    assert remedy in failures()["light"]


@pytest.mark.parametrize(("level", "pin"), [(Level.LIT, "ring_lit"), (Level.DIM, "ring_dim")])
def test_a_dead_ring_is_found(failures, stage, picture, monkeypatch, level, pin):
    monkeypatch.setitem(simulated.RING, level, 0.0)
    stage.present([picture()])
    assert pin in failures()["light"]


def test_a_lens_out_of_focus_is_told_where_to_go(failures, stage, picture):
    stage.present([picture()])
    assert failures(lens=4.0) == {"focus": "set camera.lens_position = 7, and test again"}


def test_a_smeared_window_is_found(failures, stage, skin, tmp_path):
    smeared = cv2.resize(skin(), None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC)
    cv2.imwrite(str(tmp_path / "smeared.png"), smeared)
    stage.present([tmp_path / "smeared.png"])
    assert "clean the window" in failures()["focus"]


@pytest.mark.parametrize("fault", ["hang", "vanish", "repeat"])
def test_a_broken_camera_is_found(failures, stage, fault):
    stage.break_camera(fault)
    found = failures()
    assert found.keys() == {"camera", "light", "focus"}
    assert found["focus"] == "not checked: first fix the camera"


def test_miswired_contacts_are_named(failures, tmp_path):
    Header(tmp_path).set_contact(6, True)
    found = failures(PinSettings(exit_button=6, tamper=16))["pins"]
    assert "tamper (GPIO 16) is open" in found
    assert "exit_button (GPIO 6) is closed" in found


def test_pins_that_cannot_be_had_stop_the_rest(failures):
    def refuse():
        raise PinError("join the group gpio")

    assert failures(make_pins=refuse)["pins"] == "join the group gpio"
