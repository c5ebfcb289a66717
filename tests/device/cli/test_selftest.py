"""The self-test, on a simulated reader in simulated time."""

from contextlib import closing

import cv2
import numpy as np
import pytest

from device.capture.relief.standin import with_relief
from device.capture.stage import Stage
from device.capture.tone import to_grey, to_light
from device.cli.selftest import selftest
from device.daemon.runtime.backends import Backends
from device.daemon.state.persistent_state import PersistentState
from device.daemon.state.proof import proved, record_proof
from device.formats.config import Config
from device.models.drawn import DRAWN
from device.models.networks import load_locator
from device.outputs.clock import SimulatedClock
from device.outputs.pins import PinError
from device.outputs.settings import QUARTERS, PinSettings
from device.outputs.simulated import Header

RING = {"ring_top": 13, "ring_right": 19, "ring_bottom": 20, "ring_left": 21}
HARDWARE = {"pins", "camera", "light", "focus", "quarters", "palm", "sheet"}


class Door:
    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys
        self.stage = Stage(folder / "stage")
        self.configure()

    def configure(self, **keys):
        base = {"output": "relay", "pins": RING, "clock": {"trust_system": True}}
        places = {"state": self.folder / "state", "control": {"socket": self.folder / "socket"}}
        self.config = Config.model_validate(base | places | keys)

    def show(self, change=lambda image: image, **options):
        image = change(cv2.imread(str(DRAWN[0]), cv2.IMREAD_GRAYSCALE))
        cv2.imwrite(str(self.folder / "hand.png"), image)
        self.stage.present([self.folder / "hand.png"], **options)

    def play(self, seconds, *, flat):
        image = cv2.imread(str(DRAWN[0]), cv2.IMREAD_GRAYSCALE)
        quarters = with_relief(to_light(image), load_locator().locate(image).corners, flat=flat)
        lit = {name: self.folder / f"{name}-{flat}.png" for name in quarters}
        for name, path in lit.items():
            cv2.imwrite(str(path), to_grey(quarters[name]))
        self.stage.play([{"seconds": seconds, "lit": lit}])

    def test(self, adjust=lambda backends: None, **camera_faults):
        """What failed, by name. A new door has no gallery, which is left out."""
        backends = Backends(self.config, self.stage.folder)
        make_camera = backends.camera

        def faulty_camera(light, clock):
            camera = make_camera(light, clock, seed=0)
            camera.focus(self.config.camera.lens_position)
            camera.wiring |= camera_faults.get("wiring", {})
            camera.dim = camera_faults.get("dim", camera.dim)
            return camera

        backends.camera = faulty_camera
        adjust(backends)
        assert selftest(backends, SimulatedClock()) == 1
        header = Header(self.stage.folder)
        assert not any(transition.high for transition in header.transitions(17))
        assert not any(header.level(pin) for pin in (12, *RING.values()))
        self.lines = self._capsys.readouterr().out.splitlines()
        failed = dict(line.split(None, 2)[1:] for line in self.lines if line.startswith("FIX"))
        del failed["gallery"]
        return failed


@pytest.fixture
def door(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("device.capture.checks.reader.WAIT_SECONDS", 3.0)
    return Door(tmp_path, capsys)


def at_grey(level):
    def change(image):
        palm = np.median(load_locator().locate(image).pixels)
        return cv2.convertScaleAbs(image, alpha=level / palm)

    return change


def test_a_sound_reader_asks_for_a_palm_and_a_sheet_and_passes(door):
    door.show()
    assert door.test() == {}
    assert "palm" in door.lines[0]
    assert "sheet" in door.lines[1]
    assert {line.split()[1] for line in door.lines if line.startswith("ok")} >= HARDWARE
    assert proved(door.config, simulated=True)
    assert not proved(door.config)


def test_a_real_hand_passes(door, data):
    door.stage.present(sorted((data / "tongji-hands").iterdir())[:1])
    assert door.test() == {}


def test_a_print_in_place_of_the_palm_proves_nothing(door):
    door.play(9, flat=True)
    assert "not taken for skin" in door.test()["palm"]
    assert not proved(door.config, simulated=True)


def test_a_sheet_that_looks_like_the_palm_fails(door):
    door.play(60, flat=False)
    failed = door.test()
    assert failed.keys() == {"sheet", "quarters"}
    assert "could be told from the palm" in failed["sheet"]
    assert not proved(door.config, simulated=True)


@pytest.mark.parametrize(
    ("wiring", "remedy"),
    [
        (
            {"top": {"bottom": 1}, "bottom": {"top": 1}},
            "set pins.ring_bottom = 13, pins.ring_top = 20",
        ),
        ({"left": {}}, "no light answers to pins.ring_left (GPIO 21)"),
        ({"left": {"left": 0.55}}, "not equally bright"),
        ({"top": {"top": 1, "right": 1}, "right": {"top": 1, "right": 1}}, "look for a short"),
    ],
)
def test_a_miswired_ring_is_explained_and_loses_its_proof(door, wiring, remedy):
    door.config.state.mkdir()
    record_proof(door.config, simulated=True)
    door.show()
    assert remedy in door.test(wiring=wiring)["quarters"]
    assert not proved(door.config, simulated=True)


def test_with_nobody_there_it_asks_for_a_palm_and_keeps_the_proof(door):
    door.config.state.mkdir()
    record_proof(door.config, simulated=True)
    failed = door.test()
    assert "hold a palm" in failed["light"]
    assert failed["palm"] == "not checked: first fix the light"
    assert proved(door.config, simulated=True)


def test_a_simulated_test_leaves_a_real_proof_alone(door):
    door.config.state.mkdir()
    record_proof(door.config)
    door.show()
    door.test()
    assert proved(door.config)


def test_a_proof_holds_only_for_its_wiring_and_format(door):
    door.config.state.mkdir()
    record_proof(door.config)
    rewired = PinSettings(**RING | {"ring_top": 20, "ring_bottom": 13})
    assert not proved(door.config.model_copy(update={"pins": rewired}))
    path = door.config.state / "selftest.json"
    path.write_text(path.read_text().replace('"format":1', '"format":2'))
    assert not proved(door.config)


def test_a_one_piece_ring_fails_unless_prints_are_accepted(door):
    door.configure(pins={})
    door.show()
    failed = door.test(lambda backends: setattr(backends, "config", door.config))
    assert failed.keys() == {"quarters"}
    assert "accept_prints" in failed["quarters"]
    door.configure(pins={}, accept_prints=True)
    door.show()
    assert door.test() == {}
    assert any("a photograph of a palm opens this door" in line for line in door.lines)


@pytest.mark.parametrize(
    ("grey", "daylight", "remedy"),
    [(60, 0, "exposure_us = 8000"), (245, 0, "exposure_us = 1000"), (140, 5, "shade the reader")],
)
def test_bad_light_gets_its_remedy(door, grey, daylight, remedy):
    door.configure(accept_prints=True)
    door.show(at_grey(grey), daylight=daylight)
    assert remedy in door.test()["light"]


def test_a_dead_ring_or_dim_light_is_found(door):
    door.configure(accept_prints=True)
    door.show()
    assert "nothing answers" in door.test(wiring={name: {} for name in QUARTERS})["light"]
    door.show()
    assert "pins.ring_dim" in door.test(dim=0.0)["light"]


def test_a_lens_out_of_focus_is_told_where_to_go(door):
    door.configure(accept_prints=True, camera={"lens_position": 4.0})
    door.show()
    assert door.test() == {"focus": "set camera.lens_position = 7, and test again"}


def test_a_smeared_window_is_found(door):
    door.configure(accept_prints=True)
    door.show(lambda image: cv2.GaussianBlur(image, (0, 0), 5))
    assert "clean the window" in door.test()["focus"]


@pytest.mark.parametrize("fault", ["hang", "vanish", "repeat"])
def test_a_broken_camera_is_found(door, fault):
    door.stage.break_camera(fault)
    failed = door.test()
    assert failed.keys() == HARDWARE - {"pins"}
    assert failed["focus"] == "not checked: first fix the camera"


def test_miswired_contacts_are_named(door):
    door.configure(pins=RING | {"exit_button": 6, "tamper": 16})
    door.stage.break_camera("vanish")
    Header(door.stage.folder).set_contact(6, True)
    failed = door.test()["pins"]
    assert "tamper (GPIO 16) is open" in failed
    assert "exit_button (GPIO 6) is closed" in failed


def test_pins_that_cannot_be_had_stop_the_rest(door):
    def refuse():
        raise PinError("join the group gpio")

    failed = door.test(lambda backends: setattr(backends, "pins", refuse))
    assert failed["pins"] == "join the group gpio"
    assert failed["camera"] == "not checked: first fix the pins"


@pytest.mark.parametrize(
    ("saved", "name", "remedy"),
    [
        ({"tampered": True}, "tamper", "clear-alarms"),
        ({"lockdown": True}, "lockdown", "lockdown off"),
        ({"revocations": 3}, "revocations", "palmgate push"),
    ],
)
def test_whatever_keeps_the_door_from_serving_fails(door, saved, name, remedy):
    door.config.state.mkdir()
    with closing(PersistentState(door.config.state / "memory")) as state:
        state.update(**saved)
    door.stage.break_camera("vanish")
    failed = door.test()
    assert failed.keys() - HARDWARE == {name}
    assert remedy in failed[name]


def test_a_missing_port_and_an_unpaired_panel_fail(door):
    port = door.folder / "port"
    door.configure(output="osdp", osdp={"port": str(port)})
    door.stage.break_camera("vanish")
    assert "check osdp.port" in door.test()["panel"]
    port.touch()
    assert "pair-panel" in door.test()["panel"]
    (door.config.state / "osdp.key").write_bytes(bytes(range(1, 17)))
    assert "panel" not in door.test()
