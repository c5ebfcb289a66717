from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.formats.keys import show_key
from tests.support.sshd import script
from tools.fleet import ssh
from tools.fleet.link import daily_login
from tools.site.db.store import Store
from tools.site.doors import doors


@pytest.fixture
def key_file(tmp_path):
    with Store(tmp_path / "site", create=True) as store:
        door = doors.pair(store, "front", show_key(X25519PrivateKey.generate().public_key()))
        door = doors.set_address(store, door, "pi@front")
        yield lambda: daily_login(store, door).key


def test_a_key_that_a_copy_has_opened_to_others_is_closed_again(key_file):
    key_file().chmod(0o644)
    assert key_file().stat().st_mode & 0o777 == 0o600


def test_on_windows_the_key_inherits_no_rights(key_file, tmp_path, monkeypatch):
    script(tmp_path / "bin/icacls", f'printf "%s\\n" "$@" >{tmp_path}/asked')
    monkeypatch.setattr(ssh, "sys", SimpleNamespace(platform="win32"))
    for name, value in {"PATH": tmp_path / "bin", "USERDOMAIN": "HQ", "USERNAME": "Jo B"}.items():
        monkeypatch.setenv(name, str(value))
    expected = [str(key_file()), "/inheritance:r", "/grant:r", "HQ\\Jo B:F"]
    assert (tmp_path / "asked").read_text().splitlines() == expected
