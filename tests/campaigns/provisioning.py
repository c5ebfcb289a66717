"""The longer stories of setting doors up, on simulated Pis.

Run it as `pytest tests/campaigns/provisioning.py`.

They take minutes, so `make fleet` runs them, and `make test` only the one in test_provision.py.
"""

import json
import re
import tomllib
from itertools import takewhile

import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.campaigns.fleet_story import STALL
from tests.support.office import Office
from tests.support.pi import QUICK, Street
from tests.support.released import released
from tests.support.rig import ROOT, until
from tests.support.sshd import new_key, script

ANOTHER_VERSION = """
package._files = lambda folder, files=package._files: {{
    name: data + {line!r}.encode() * (name == "daemon/runtime/run.py")
    for name, data in files(folder).items()
}}
"""
WORKS = ANOTHER_VERSION.format(line="\n# later\n")
FAILS = ANOTHER_VERSION.format(line="\nraise SystemExit('error: it is broken')\n")
REFUSES_GALLERIES = ANOTHER_VERSION.format(
    line="\nfrom device.daemon.state import gallery_manager"
    "\ngallery_manager.GalleryManager.install = None\n"
)
# On both ends, so that neither version can read the other's gallery.
RECIPE = "\nfrom device.formats import envelope\nenvelope.RECIPE += 1\n"
NEW_RECIPE = RECIPE + ANOTHER_VERSION.format(line=RECIPE)
VANISHES = """
import time
from tools.services import door_setup
door_setup._selftest = lambda _: print("gone", flush=True) or time.sleep(600)
"""
PAUSES = """
from tools.fleet.provision import setup
send = setup.send_gallery
setup.send_gallery = lambda *given: (send(*given), input("paused\\n"))
"""


@pytest.fixture
def street():
    with Street() as street:
        yield street


@pytest.fixture
def office(street):
    return Office(street, "Ada", "Bo")


def version_of(pi):
    return (pi.root / "opt/palmgate/venv").readlink()


def config_of(pi):
    return tomllib.loads((pi.root / "etc/palmgate/door.toml").read_text())


def pass_the_self_test(office, pi, *command):
    """Run a command, and show the reader what its self-test asks for. Returns all that it said."""
    said = []
    with office.begin(*command) as process:
        for line in process.stdout:
            said.append(line)
            if "Hold your bare palm" in line:  # the simulated installer then shows a sheet
                pi.show(office.hands["Ada"][:1])
    assert process.returncode == 0, "".join(said)
    return "".join(said)


def test_a_door_with_a_one_piece_ring_waits_and_obeys_until_it_is_rewired(street):
    with street.running(released()):
        office = Office(street, "Ada", "Bo", "Cy")
        pi = office.add("front")
    first, config = version_of(pi), config_of(pi)
    said = office("door", "upgrade", status=2)
    assert "front: the door stays on its old version: its ring light is in one piece" in said
    assert "accept_prints=true" in said
    assert "accepts prints until it is upgraded" in office("status", status=1)  # stale

    quarters = {"ring_top": 18, "ring_right": 19, "ring_bottom": 20, "ring_left": 21}
    office("door", "configure", "front", *(f"pins.{key}={pin}" for key, pin in quarters.items()))
    assert len(pi.events("start")) == 1  # none of this has stopped it
    said = office("door", "upgrade", status=2)  # with nobody at the door
    assert "FIX " in said
    assert "has not passed the self-test" in said
    pi.power_off()
    pi.power_on()
    assert (version_of(pi), office.admitted(pi)) == (first, ["Ada", "Bo", "Cy"])

    office("revoke", "Bo")
    assert office.admitted(pi) == ["Ada", "Cy"]
    assert "cannot read this site's galleries" in office("push", status=None)
    pi.sshd.stop()
    office("revoke", "Cy", status=1)
    (stick := pi.root / "var/stick").mkdir()
    office("stick", "write", stick, "front")
    pi.command("stick", "/var/stick", status=1)  # it refuses the gallery, and takes the revocation
    assert office.admitted(pi) == ["Ada"]
    pi.sshd.start()
    office("door", "lockdown", "front")
    assert office.admitted(pi) == []
    office("door", "lockdown", "front", "--off")

    pass_the_self_test(office, pi, "door", "upgrade")
    assert version_of(pi) != first
    assert config_of(pi) == config | {"pins": quarters}
    assert office.admitted(pi) == ["Ada"]
    assert json.loads(office("status", "--json"))["accepts_prints"] is False


def test_a_door_of_the_last_release_is_upgraded_and_keeps_everything(street):
    with street.running(released()):
        office = Office(street, "Ada", "Bo")
        pi = office.add("front", "lock.held_open_seconds=7")
        office("revoke", "Bo")
    assert list(pi.root.glob("opt/palmgate/venv-*/lib/*/site-packages/device/daemon/keeper.py"))
    assert office.admitted(pi) == ["Ada"]
    key, config = (pi.state / "door.key").read_bytes(), config_of(pi)
    office("door", "configure", "front", "accept_prints=true")
    first, status, log = version_of(pi), pi.status(), pi.lines()

    assert "runs as before" in office("door", "upgrade", prelude=FAILS, status=2)
    assert (version_of(pi), office.admitted(pi)) == (first, ["Ada"])

    office("door", "upgrade")
    assert version_of(pi) != first
    assert not list(pi.root.glob("opt/palmgate/venv-*/lib/*/site-packages/device/daemon/keeper.py"))
    assert (pi.state / "door.key").read_bytes() == key
    assert config_of(pi) == config | {"accept_prints": True}
    assert "serving; accepts prints\n" in office("status")
    assert [pi.status()[key] for key in ("key", "revoked")] == [status["key"], 1]
    assert pi.status()["gallery"]["number"] >= status["gallery"]["number"]
    assert office.admitted(pi) == ["Ada"]
    assert pi.lines()[: len(log)] == log
    pi.command("log")  # which checks the chain

    pi.power_off()
    pi.power_on()
    assert office.admitted(pi) == ["Ada"]
    office("sync")
    office("logs", "verify")


def test_an_upgrade_that_fails_goes_back_and_keeps_a_revocation(street, office):
    pi = office.add("front")
    first = version_of(pi)
    pi.sshd.stop()
    office("revoke", "Bo", status=None)
    pi.sshd.start()
    for broken in (FAILS, NEW_RECIPE + REFUSES_GALLERIES):
        assert "runs as before" in office("door", "upgrade", prelude=broken, status=2)
        assert (version_of(pi), office.admitted(pi)) == (first, ["Ada"])
    office("push")
    number = pi.status()["gallery"]["number"]
    tested = office("door", "selftest", "front", "--json", status=1)  # no hand is held out
    (listed,) = (json.loads(line) for line in tested.splitlines() if line.startswith("{"))
    assert not listed["passed"]
    assert any(line.startswith("ok   gallery") for line in listed["checks"])
    office("door", "upgrade", prelude=NEW_RECIPE)
    assert [path.name for path in pi.root.glob("opt/palmgate/venv-*")] == [version_of(pi).name]
    assert version_of(pi) != first
    assert (pi.status()["gallery"]["number"], office.admitted(pi)) == (number + 1, ["Ada"])
    assert "door upgrade" in office("audit")


def test_a_cut_connection_and_a_power_cut_are_made_good(street, office):
    pi = street.pi()
    adding = ["door", "add", "front", pi.address, "output=relay", *QUICK]
    (pi.root / "var/no-internet").touch()
    assert "needs the internet once" in office(*adding, status=2)
    (pi.root / "var/no-internet").unlink()
    with office.begin(*adding) as command:
        until(lambda: list(pi.root.glob("opt/palmgate/venv-*")))
        pi.sshd.cut()
        assert command.wait() == 2
    office(*adding)
    first, number = version_of(pi), pi.status()["gallery"]["number"]
    with office.begin("door", "upgrade", prelude=WORKS) as command:
        until(lambda: version_of(pi) != first, 300)
        pi.power_off()
        assert command.wait() == 2
    pi.power_on()
    assert version_of(pi) != first
    assert (pi.status()["gallery"]["number"], office.admitted(pi)) == (number + 1, ["Ada", "Bo"])


def test_a_session_whose_laptop_has_vanished_gives_way(street, office):
    office.add("front")
    with office.begin("door", "selftest", "front", prelude=VANISHES) as silent:
        assert silent.stdout.readline() == "gone\n"
        assert "Waiting for" in office("door", "configure", "front", "lock.unlock_seconds=0.2")
        silent.kill()


def test_a_new_card_gets_the_config_the_people_and_the_revocations(street, office):
    old = office.add("front", "pins.relay=17", "lock.held_open_seconds=7")
    office("revoke", "Bo")
    new = street.pi(in_place_of=old)
    assert "door replace" in office("status", status=None)
    assert "--yes" in office("door", "replace", "front", status=2)
    # ssh asks about the new key, as at any first contact. This answers for the installer.
    script(street.folder / "answer", f'echo "$1" >{street.folder}/asked; echo yes')
    street.environment |= {"SSH_ASKPASS": f"{street.folder}/answer", "SSH_ASKPASS_REQUIRE": "force"}
    office("door", "replace", "front", "--yes", "--no-selftest")
    assert "fingerprint" in (street.folder / "asked").read_text()
    assert "held_open_seconds = 7" in (new.root / "etc/palmgate/door.toml").read_text()
    assert office.admitted(new) == ["Ada"]
    assert [event["revoked"] for event in new.events("revocation")] == [True]
    office("sync")


def test_a_backup_that_replaces_a_reader_loses_no_revocation_event_or_lockdown(street, office):
    front, new = office.add("front"), street.pi()
    office.add("back")
    restored = office.copy()
    front.sshd.stop()
    office("revoke", "Bo", status=1)  # which only the other door hears
    front.sshd.start()
    office("door", "lockdown", "front")
    assert "locked down" in restored("door", "replace", "front", new.address, "--no-selftest")
    assert restored.admitted(new) == []
    assert '"lockdown"' in restored("logs", "--json")
    restored("door", "lockdown", "front", "--off")
    assert restored.admitted(new) == ["Ada"]

    new.stop()
    (new.state / "memory").write_bytes(b"damaged")
    new.start()
    assert "could not be pulled" in restored("door", "remove", "front", "--yes", status=2)
    assert new.events("presentation")


def test_a_login_by_password_is_asked_for_once_and_never_daily(street, office):
    pi = street.pi()
    pi.shell("rm /home/installer/.ssh/authorized_keys")
    asked = street.folder / "asked"
    script(street.folder / "answer", f"echo >>{asked}; echo '{street.password}'")
    street.environment |= {"SSH_ASKPASS": f"{street.folder}/answer", "SSH_ASKPASS_REQUIRE": "force"}
    office("door", "add", "front", pi.address, "output=relay", *QUICK)
    office("revoke", "Bo", typed="")
    assert (asked.read_text(), office.admitted(pi)) == ("\n", ["Ada"])


def test_another_sites_door_is_taken_only_when_asked(street, office):
    pi = office.add("front")
    other = Office(street, "Cy")
    adding = ["door", "add", "a; rm -rf x", pi.address, "--no-selftest"]
    pi.stop()
    assert "--take-over" in other(*adding, status=2)
    pi.start()
    assert office.admitted(pi) == ["Ada", "Bo"]
    other(*adding, "--take-over")
    assert other.admitted(pi) == ["Cy"]
    assert "NOT wiped" in office("door", "remove", "front", "--yes", status=2)
    assert "forgotten" in office("door", "remove", "front", "--yes", "--force", status=1)
    assert other.admitted(pi) == ["Cy"]
    assert "front, removed without" in office("erase", "Ada", "--yes", status=None)


def test_rekey_locks_out_a_laptop_that_had_root_and_is_resumed(street, office, tmp_path):
    front, back = street.pi(), office.add("back")
    front.shell("echo 'installer ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/010_pi-nopasswd")
    assert "has root on this door" in office(
        "door", "add", "front", front.address, "output=relay", *QUICK, typed=""
    )
    restored = office.copy()
    office("revoke", "Bo")
    office("reinstate", "Bo")  # the thief's doing, as is the rest
    office("door", "hold-open", "front", "--for", "1h")
    stolen, fresh = street.laptop.folder / "id", tmp_path / "fresh"
    new_key(fresh)
    back.sshd.stop()

    said = restored("rekey", "--yes", "--ssh-key", f"{stolen}.pub", status=2)
    assert "make a new one" in said
    assert "none was given" in restored("rekey", "--resume", typed="", status=2)
    starts = front.events("start")
    said = restored("rekey", "--resume", "--ssh-key", f"{fresh}.pub", status=2)
    assert "can still command: back." in said
    assert front.events("start") == starts
    assert not [one for one in front.events("fault", starts[-1]["seq"] + 5) if one["raised"]]
    assert (restored.admitted(front), front.status()["held_open"]) == (["Ada"], 0)
    assert "Permission denied" in office("door", "unlock", "front", status=1)
    assert "Permission denied" in office("door", "selftest", "front", status=2)
    front.shell("runuser -u installer -- sudo -n true", status=1)

    back.sshd.start()
    restored("push", "--overwrite")  # by the former key
    assert restored.admitted(back) == ["Ada"]
    said = restored("rekey", "--by-hand", "back", back.root / "var/new.gallery")
    back.shell(re.search("sudo (palmgate-door .*) FILE", said)[1] + " /var/new.gallery")
    assert "another key" in office("door", "unlock", "back", status=1)
    config = back.sshd.folder / "sshd_config"
    config.write_text(f"{config.read_text()}PasswordAuthentication no\n")
    assert "takes only ssh keys" in restored("rekey", "--resume", status=2)
    assert "Every door obeys" in restored("rekey", "--resume", "--ssh-key", f"{fresh}.pub")
    street.laptop.use(fresh)
    restored("door", "configure", "front", "lock.unlock_seconds=0.2")
    restored("sync")


def test_rekey_ends_what_the_thief_does_while_it_runs(street, office):
    pi = office.add("front")
    restored = office.copy()
    office("revoke", "Bo")
    office("people", "set", "Ada", "--until", "2020-01-01")
    office("push")
    with restored.begin("rekey", "--yes", prelude=PAUSES) as rekey:
        assert "dates or hours of Ada" in "".join(takewhile("paused\n".__ne__, rekey.stdout))
        office("reinstate", "Bo")
        office("people", "set", "Ada", "--hours", "never")
        with street.launch(office.site, "push", prelude=STALL) as thief:
            assert thief.stdout.readline() == "under way\n"
            said, _ = rekey.communicate("\n")
            assert rekey.returncode == 0, said
            assert "offline" in thief.communicate("\n")[0]
    assert restored.admitted(pi) == ["Ada"]


def test_root_with_only_a_key_is_rekeyed_and_not_locked_out(street, office, tmp_path):
    pi, fresh = street.pi(), tmp_path / "fresh"
    new_key(fresh)
    pi.shell("install -D -m 600 /root/laptop.pub /root/.ssh/authorized_keys; passwd --lock root")
    address = pi.address.replace("installer", "root")
    office("door", "add", "front", address, "output=relay", *QUICK, typed="")
    restored, config = office.copy(), pi.sshd.folder / "sshd_config"
    assert "--ssh-key" in restored("rekey", "--yes", typed="", status=2)
    config.write_text(f"{config.read_text()}PermitRootLogin yes\n")
    assert "--ssh-key" in restored("rekey", "--resume", typed="", status=2)  # it has no password
    restored("rekey", "--resume", "--ssh-key", f"{fresh}.pub", typed="")
    assert "Permission denied" in office("door", "selftest", "front", status=2)
    street.laptop.use(fresh)
    restored("door", "configure", "front", "lock.unlock_seconds=0.2", typed="")
    assert restored.admitted(pi) == ["Ada", "Bo"]


def test_the_self_test_passes_with_a_palm_held_out(street, office):
    pi = office.add("front")
    said = pass_the_self_test(office, pi, "door", "selftest", "front")
    assert {"quarters", "palm", "sheet", "gallery"} <= set(re.findall(r"(?m)^ok +(\w+)", said))
    assert office.admitted(pi) == ["Ada", "Bo"]


def test_a_door_installed_and_paired_by_hand_is_adopted(street, office):
    pi = street.pi()
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(street.folder), versions=["standard"])
    offline = f"PIP_NO_INDEX=1 PIP_FIND_LINKS={street.folder}/index"
    pi.shell(f"{offline} sh {street.system}/install.sh {wheel} relay")
    config = pi.root / "etc/palmgate/door.toml"
    config.write_bytes(f"\ufeff# ours\r\n{config.read_text()}".encode())
    key = pi.command("key").strip()
    pi.shell(office("door", "pair", "front", key).splitlines()[-1])
    office("door", "gallery", "front", pi.root / "var/first.gallery")
    pi.command("install", "/var/first.gallery")
    before, text = pi.lines(), config.read_text(encoding="utf-8-sig")
    office("door", "add", "front", pi.address, "--no-selftest")
    assert (pi.status()["key"], pi.lines()[: len(before)]) == (key, before)
    assert config.read_text(encoding="utf-8-sig") == text
    assert json.loads(office("door", "list", "--json"))["output"] == "relay"
    assert office.admitted(pi) == ["Ada", "Bo"]
    office("door", "remove", "front", "--yes", "--uninstall")
    assert (pi.traces(), pi.status()) == ([], None)
