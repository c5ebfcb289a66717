"""The real command, ssh, sshd and daemon, from an enrolment at the reader to a revocation."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from PIL import Image

from device.formats import control
from tests.support.fleet_reader import follow
from tests.support.rig import RELAY, Rig, until
from tests.support.sshd import Sshd, script
from tools.cli.main import main
from tools.demo.hands import Hand
from tools.site.db.store import Store
from tools.site.doors import doors

DOOR = "a; rm -rf x"


@pytest.fixture
def rig():
    with tempfile.TemporaryDirectory() as short, Rig(Path(short)) as rig:
        yield rig


def test_enrol_pass_revoke_and_sync(rig, hands, tmp_path, monkeypatch, capsys):
    def palmgate(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(list(arguments))
        said = "".join(capsys.readouterr())
        assert stop.value.code == status, said
        return said

    blank, probe = tmp_path / "blank.png", tmp_path / "probe.png"
    Image.new("L", (640, 480), 150).save(blank)
    Image.fromarray(Hand(1).show(9)).save(probe)
    with Sshd(tmp_path / "ssh") as sshd:
        monkeypatch.setenv("PATH", sshd.environment["PATH"])
        monkeypatch.setenv("PALMGATE_SITE", str(tmp_path / "site"))
        palmgate("init")
        site_key = palmgate("door", "pair", DOOR, rig.start()["key"]).split()[2]
        rig.ask(control.Pair(site_key=site_key))
        with Store(tmp_path / "site") as store:
            doors.set_address(store, doors.find(store, DOOR), sshd.serve(DOOR, rig))

        enroll = ["enroll", "Ada", "--door", DOOR, "--consent", "--hands", "1"]
        with subprocess.Popen(
            [sys.executable, "-m", "tools.cli", *enroll],
            env=rig.environment | sshd.environment | {"PALMGATE_SITE": str(tmp_path / "site")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as guide:
            said = follow(guide, rig.stage.present, [[one] for one in (blank, *hands)], [[probe]])
        assert guide.returncode == 0, said
        assert all(words in said for words in ("no hand found", "4 of 4", "Ada was recognised."))
        until(lambda: len(rig.pulses()) == 1 and not rig.header.level(RELAY))

        assert f"In force at: {DOOR}" in palmgate("revoke", "Ada")
        assert rig.present([probe])["reason"] == "revoked"
        assert palmgate("sync") == ""
        seen = json.loads(palmgate("status", "--json"))
        assert (seen["standing"], seen["people"]) == ("current", 0)
        with Store(tmp_path / "site") as store:
            assert (
                store.db.execute("SELECT max(seq) FROM events").fetchone()[0] == seen["last_event"]
            )

        address = json.loads(palmgate("door", "list", "--json"))["address"]
        sshd.laptop.known_hosts.write_text("")  # as at a new address, or on a new laptop
        assert f"--address {address}" in palmgate("status", status=1)
        assert "$address" not in palmgate("status", "--json", status=1)
        script(tmp_path / "answer", "echo yes")
        monkeypatch.setenv("SSH_ASKPASS", str(tmp_path / "answer"))
        monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")
        assert "It answers" in palmgate("door", "configure", DOOR, "--address", address)

        rig.stop()
        assert "service is not running" in palmgate("door", "unlock", DOOR, status=1)
        sshd[DOOR].stop()
        assert "Connection refused" in palmgate("push", status=1)
    assert len(rig.pulses()) == 1
