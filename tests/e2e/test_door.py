"""From an enrolled site to an open door, with real hands and only the two real commands."""

import json
import socket
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from device.formats.chain import breaks
from device.outputs.simulated_panel import SimulatedPanel
from tests.support.rig import RELAY, Rig, until
from tools.cli.main import main
from tools.research.datasets import COEP, list_palms


@pytest.fixture
def site(tmp_path, capsys):
    def palmgate(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["--site", str(tmp_path / "site"), *map(str, arguments)])
        out, err = capsys.readouterr()
        assert stop.value.code == 0, err
        return out

    palmgate("init")
    return palmgate


@pytest.fixture
def people(site, data):
    """Ada and Bo are enrolled, and the other three are not."""
    palms = [palm for palm in list_palms(data, COEP) if len(palm.probes) >= 2][:5]
    for name, card, palm in zip(("Ada", "Bo"), (1234, 65535), palms, strict=False):
        site("enroll", name, *palm.enrolled)
        site("people", "set", name, "--card", card)
    return [palm.probes for palm in palms]


@pytest.fixture
def rig():
    with tempfile.TemporaryDirectory() as short, Rig(Path(short)) as rig:
        yield rig


def pair(site, rig):
    order = site("door", "pair", "front", rig.command("key").strip()).split()
    assert order[0] == "palmgate-door"
    rig.command(*order[1:])


def push(site, rig, name="front.gallery"):
    site("door", "gallery", "front", rig.folder / name)
    return rig.command("install", rig.folder / name)


def test_the_relay_opens_for_members_and_for_nobody_else(site, people, rig):
    ada, bo, *strangers = people
    rig.start()
    assert "not paired with a site" in rig.command("status", status=1)
    assert stat.S_IMODE((rig.folder / "socket").stat().st_mode) == 0o600
    assert "another palmgate-door" in rig.command("run", "--simulate", status=2)
    pair(site, rig)
    assert "Gallery 1 is in force. People: 2" in push(site, rig, "first.gallery")
    assert "serving" in rig.command("status")

    assert [rig.present(hand)["decision"] for hand in strangers] == ["refused"] * 3
    assert rig.present(ada, screen=True)["reason"] == "unanswered"
    assert not rig.pulses()
    ids = [json.loads(line)["id"] for line in site("people", "--json").splitlines()]
    assert [rig.present(hand)["person"] for hand in (ada, bo)] == ids
    until(lambda: len(rig.pulses()) == 2 and not rig.header.level(RELAY))

    site("revoke", "Bo")
    push(site, rig)
    rig.kill()
    assert rig.start()["gallery"]["number"] == 2
    assert "has had number 2" in rig.command("install", rig.folder / "first.gallery", status=2)
    assert rig.present(bo)["decision"] == "refused"

    log = rig.command("log")
    assert not list(breaks(log.encode().splitlines()))
    assert not any(secret in log for secret in ('"Ada"', '"Bo"', "card"))
    rig.stop()
    assert len(rig.pulses()) == 2
    assert "is not running" in rig.command("status", status=2)
    report = rig.command("selftest", "--simulate", ada[0], status=None)
    assert all(f"ok   {name}" in report for name in ("pins", "camera", "gallery", "clock"))


def test_a_panel_pairs_and_gets_the_right_card_numbers(site, people, rig):
    ada, bo, *strangers = people
    with SimulatedPanel() as panel:
        rig.configure(
            f'output = "osdp"\n[osdp]\nport = "{panel.port}"\nfacility_code = 42\n'
            "collect_seconds = 3"
        )
        rig.start()
        pair(site, rig)
        push(site, rig)
        rig.command("pair-panel")
        panel.pair()
        until(lambda: "panel_paired" in [event["event"] for event in rig.events("panel")])
        rig.stop()

        rig.start()  # with the key that it kept
        panel.connect()
        until(lambda: not rig.status()["faults"])
        rig.present(ada)
        assert panel.card() == (42, 1234)
        assert [rig.present(hand)["decision"] for hand in strangers] == ["refused"] * 3
        rig.present(bo)
        assert panel.card() == (42, 65535)  # the very next: the strangers sent none

        panel.disconnect()
        rig.present(ada)
        until(lambda: rig.events("undelivered"))
        panel.connect()
        assert panel.wait_online(30)
        assert panel.card(1) is None
    assert not rig.pulses()


def test_someone_enrolled_at_the_reader_passes_afterwards(site, people, rig):
    ada, _, newcomer, *_ = people
    rig.start()
    pair(site, rig)
    push(site, rig)
    command = [sys.executable, "-m", "device.cli", "capture", "--count", "1"]
    for name, hand in (("ada", ada), ("cy", newcomer[:1])):
        with subprocess.Popen([*command, rig.folder / name], env=rig.environment) as capture:
            until(lambda: rig.status()["capturing"])
            rig.stage.present(hand)
        assert capture.returncode == 0
    assert not rig.pulses()
    site("enroll", "Cy", rig.folder / "cy")
    push(site, rig)
    assert rig.present(newcomer[1:])["decision"] == "granted"


def test_systemd_hears_of_readiness_and_of_frames(rig):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(rig.folder / "notify"))
        systemd.settimeout(600)
        rig.environment["NOTIFY_SOCKET"] = str(rig.folder / "notify")
        rig.launch()
        until(lambda: systemd.recv(99) == b"READY=1")
        assert rig.status()
        assert [systemd.recv(99) for _ in range(3)] == [b"WATCHDOG=1"] * 3
