import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.formats.keys import show_key
from tools.common.errors import SiteError
from tools.fleet.provision import rekey
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.doors.identity import site_key

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + "A" * 43


def test_a_door_that_is_not_reached_keeps_its_key_through_any_number_of_rekeys(tmp_path):
    with Store(tmp_path / "site", create=True) as store:
        for name in ("near", "far"):
            doors.pair(store, name, show_key(X25519PrivateKey.generate().public_key()))
        keys = [site_key(store, None)]
        rekey.begin(store)
        keys.append(site_key(store, None))
        identity.drop_former_key(store, doors.find(store, "near"))
        assert [door.name for door in rekey.pending(store)] == ["far"]
        rekey.begin(store)
        assert [site_key(store, door) for door in rekey.pending(store)] == keys
        assert len({*keys, site_key(store, None)}) == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_ssh_key_is_read_without_its_comment(tmp_path, encoding):
    (tmp_path / "id.pub").write_bytes(f"{KEY} José@laptop\r\n".encode(encoding))
    assert rekey.read_ssh_key(tmp_path / "id.pub") == KEY


@pytest.mark.parametrize("text", ["", KEY[:-9], f'command="x" {KEY}', "-----BEGIN OPENSSH PRIVATE"])
def test_anything_else_is_refused(tmp_path, text):
    (tmp_path / "id").write_text(text)
    with pytest.raises(SiteError, match=r"ends in \.pub"):
        rekey.read_ssh_key(tmp_path / "id")
