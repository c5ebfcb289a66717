"""A door's life, through the real ssh, sudo and installer. More stories are in provisioning.py."""

import json

from tests.support.office import Office
from tests.support.pi import QUICK, Street
from tests.support.sshd import new_key


def test_a_door_is_added_configured_rekeyed_and_removed(tmp_path):
    with Street() as street:
        office, pi = Office(street, "Ada"), street.pi()
        adding = ["door", "add", "front", pi.address, "output=relay", *QUICK]
        assert "password is wrong" in office(*adding, typed="guess\n", status=2)
        assert not (pi.root / "opt/palmgate").exists()
        assert street.password not in office(*adding)
        assert office.admitted(pi) == ["Ada"]
        kept = [office.site, pi.root / "etc", pi.root / "var/log", pi.root / "var/lib"]
        files = (path for folder in kept for path in folder.rglob("*") if path.is_file())
        assert not [path for path in files if street.password.encode() in path.read_bytes()]

        said = office("door", "configure", "front", "control.group=no-such-group", status=2)
        assert "control.group" in said
        assert "runs as before" in said
        assert json.loads(office("door", "configure", "front", "--json"))["control.group"] is None

        restored, fresh = office.copy(), tmp_path / "fresh"
        new_key(fresh)
        restored("rekey", "--yes", "--ssh-key", f"{fresh}.pub")
        assert restored.admitted(pi) == ["Ada"]
        assert "before a rekey" in office("door", "unlock", "front", typed="", status=1)
        assert "Permission denied" in office("door", "remove", "front", "--yes", status=2)

        street.laptop.use(fresh)
        restored("door", "remove", "front", "--yes")
        assert (list(pi.state.iterdir()), pi.status()) == ([], None)
        assert '"granted"' in restored("logs", "--json")

        pi.shell(f"sh {street.system}/install.sh --uninstall")
        assert pi.traces() == []
