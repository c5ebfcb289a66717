import base64
import io

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.formats import envelope
from device.formats.envelope import (
    DamagedError,
    Edition,
    ForeignError,
    GalleryError,
    RollbackError,
    Sealer,
    VersionError,
)
from device.formats.keys import KeyTextError, parse_door_key, parse_site_key, show_key
from tests.support.galleries import unsealed

SITE, DOOR = Ed25519PrivateKey.generate(), X25519PrivateKey.generate()
NONE_YET = Edition()


def sealed(number=5, site=SITE, door=DOOR):
    sealer = Sealer(out := io.BytesIO(), number, site, door.public_key())
    sealer.add(b"templates 1")
    sealer.add(b"templates 2")
    sealer.finish(b"the index")
    return out.getvalue()


def opened(file, latest=NONE_YET):
    return unsealed(file, SITE.public_key(), DOOR, latest)


def test_only_the_door_can_read_its_gallery():
    inside = opened(file := sealed())
    assert (inside.edition.number, inside.index) == (5, b"the index")
    assert inside.records.read(11, inside.records.span.start) == b"templates 1"
    assert b"templates" not in file
    assert b"index" not in file


def test_records_that_change_places_after_the_check():
    records = opened(file := bytearray(sealed())).records
    start, stop = records.span.start, records.span.stop
    middle = (start + stop) // 2
    file[start:stop] = file[middle:stop] + file[start:middle]
    with pytest.raises(DamagedError):
        records.read(11, start)


def test_a_file_too_large_is_neither_written_nor_read(monkeypatch):
    file = sealed()
    monkeypatch.setattr(envelope, "LARGEST", len(file) - 1)
    for attempt in (sealed, lambda: opened(file)):
        with pytest.raises(GalleryError, match="at most"):
            attempt()


def test_any_changed_or_missing_byte():
    file = sealed()
    for at in range(len(file)):
        for spoilt in (file[:at], file[:at] + bytes([file[at] ^ 1]) + file[at + 1 :]):
            with pytest.raises(GalleryError):
                opened(spoilt)


def test_appended_bytes():
    with pytest.raises(DamagedError):
        opened(sealed() + b"\n")


def test_another_site():
    with pytest.raises(ForeignError, match="another site"):
        opened(sealed(site=Ed25519PrivateKey.generate()))


def test_another_signer_under_our_sites_name():
    ours, theirs = sealed(), sealed(site=Ed25519PrivateKey.generate())
    with pytest.raises(DamagedError, match="signature"):
        opened(ours[: envelope.HEADER.size] + theirs[envelope.HEADER.size :])


def test_another_door():
    with pytest.raises(ForeignError, match="another door"):
        opened(sealed(door=X25519PrivateKey.generate()))


@pytest.mark.parametrize("number", [4, 5], ids=["rollback", "number used twice"])
def test_no_later_than_the_latest(number):
    latest = opened(file := sealed(5)).edition
    with pytest.raises(RollbackError):
        opened(sealed(number), latest)
    assert opened(file, latest).edition == latest
    assert opened(sealed(6), latest).edition.number == 6


@pytest.mark.parametrize("version", ["FORMAT", "RECIPE"])
def test_too_new(monkeypatch, version):
    with monkeypatch.context() as later:
        later.setattr(envelope, version, getattr(envelope, version) + 1)
        file = sealed()
    with pytest.raises(VersionError, match=version.lower()):
        opened(file)


def test_a_key_survives_pasting_and_a_typing_error_does_not():
    text = show_key(DOOR.public_key())
    assert parse_door_key(f" {text[:30].upper()}\r\n{text[30:]}\n") == DOOR.public_key()
    swapped = text[:9] + ("a" if text[9] != "a" else "b") + text[10:]
    for wrong in (text[:-1], text[:-8], swapped, "door-", "door-é"):
        with pytest.raises(KeyTextError, match="copy it again"):
            parse_door_key(wrong)
    with pytest.raises(KeyTextError, match="not a site's key"):
        parse_site_key(text)


def test_a_gallery_of_format_1_is_refused_for_its_recipe():
    file = base64.b64decode(
        "UEFMTUdBVEUBAAAAAQAAAAcAAAAAAAAAO2onvM62pC1io6jQKm8Nc2UyFXcd4kOmOsBIoYtZ2ikv5X2j"
        "R81iQxUo2qxfuykHMP/2hK/Ez8LtkJlfWMs7dBJ2DTg4QnHcG4z25zHDDYBqYNOXa90Tx4kG7MlRP4F1"
        "S+WGJ9SnVUSs7Rq/dag1//ZAmBdk3eI11cqncv0tC9I8axyREzlkpDA+MxsuTkfqCdIPYBiln+WPiBOe"
        "Jf1e+OH3QjleszwmQKwuITYrBIjtM3FC490MBg=="
    )
    site = Ed25519PrivateKey.from_private_bytes(bytes(32)).public_key()
    with pytest.raises(VersionError, match="recipe 1"):
        unsealed(file, site, X25519PrivateKey.from_private_bytes(bytes(32)))
