from datetime import date

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.formats.gallery import unpack
from device.formats.keys import parse_site_key, show_key
from device.formats.members import Terms
from tests.support.galleries import unsealed

DOOR, OTHER = X25519PrivateKey.generate(), X25519PrivateKey.generate()
KEY, OTHER_KEY = show_key(DOOR.public_key()), show_key(OTHER.public_key())


@pytest.fixture
def gallery(palmgate, tmp_path):
    """Make the front door's next gallery, and open it as the door would."""
    site = parse_site_key(palmgate("door", "pair", "front", KEY).out.split()[-1])

    def make(*options):
        palmgate("door", "gallery", "front", tmp_path / "front.gallery", *options)
        opened = unsealed((tmp_path / "front.gallery").read_bytes(), site, DOOR)
        assert b"Lovelace" not in opened.index
        return opened.edition.number, unpack(opened)

    return make


def test_a_gallery_has_the_terms_and_leaves_out_the_revoked(palmgate, photos, gallery):
    palmgate("enroll", "Lovelace", *photos("1L", 2))
    palmgate("enroll", "Bo", *photos("2L", 2))
    palmgate("door", "time-zone", "asia/tokyo")
    palmgate("people", "set", "Lovelace", "--card", "007", "--from", "2030-01-02")
    palmgate("people", "set", "Lovelace", "--hours", "mon 8-9")
    assert len(gallery()[1].palms) == 2
    assert "front" in palmgate("revoke", "Bo").err
    number, contents = gallery()
    assert (number, len(contents.palms), contents.time_zone.key) == (2, 1, "Asia/Tokyo")
    terms = Terms(card=7, first_day=date(2030, 1, 2), hours=((480, 540),))
    assert list(contents.members.values()) == [terms]
    palmgate("erase", "Lovelace", "--yes")
    assert (gallery()[1].palms, palmgate.sql("SELECT * FROM terms")) == ([], [])


def test_numbers_only_rise(palmgate, gallery):
    assert [gallery("--after", n)[0] for n in (40, 3)] == [41, 42]
    assert palmgate("door", "list", "--json").lines[0]["gallery"] == 42


def test_a_gallery_overwrites_only_a_gallery(palmgate, gallery):
    error = palmgate("door", "gallery", "front", palmgate.site / "site.db", status=2).err
    assert "is no gallery file" in error


def test_pairing_can_be_repeated_but_not_confused(palmgate):
    assert palmgate("door", "pair", "a", KEY).out == palmgate("door", "pair", "a", KEY).out
    assert "already paired" in palmgate("door", "pair", "b", KEY, status=2).err
    assert "--replace" in palmgate("door", "pair", "a", OTHER_KEY, status=2).err
    assert "copy it again" in palmgate("door", "pair", "b", KEY[:-1], status=2).err
    palmgate("door", "pair", "a", OTHER_KEY, "--replace")
    assert [door["key"] for door in palmgate("door", "list", "--json").lines] == [OTHER_KEY]
    assert "Europe/Berlin" in palmgate("door", "time-zone", "Europe/Berln", status=2).err


def test_bad_terms_change_nothing_and_none_clears(palmgate, photos):
    for name, hand, card in (("Ada", "1L", 1), ("Bo", "2L", 2)):
        palmgate("enroll", name, *photos(hand, 1))
        palmgate("people", "set", name, "--card", card, "--until", "2030-06-30")
    before = palmgate("people", "--json").lines
    for option, value, message in (
        ("--card", "2", "belongs to Bo"),
        ("--card", "12,345", "not a card number"),
        ("--from", "01/02/2030", "YYYY-MM-DD"),
        ("--from", "2030-07-01", "is before"),
    ):
        result = palmgate("people", "set", "Ada", "--hours", "never", option, value, status=2)
        assert message in result.err
    assert palmgate("people", "--json").lines == before
    palmgate("people", "set", "Ada", "--card", "none", "--until", "none")
    assert "no card, hours always" in palmgate("people", "show", "Ada").out


def test_erase_lists_the_card_that_a_door_had_before(palmgate):
    palmgate("people", "add", "Ada")
    for key in (KEY, OTHER_KEY):
        palmgate("door", "pair", "front", key, "--replace")
    assert "a former SD card of the door front" in palmgate("erase", "Ada", "--yes").out


def test_removing_a_door_with_no_network_says_how_to_wipe_it_by_hand(palmgate):
    palmgate("door", "pair", "front", KEY)
    said = palmgate("door", "remove", "front", "--yes", "--uninstall", status=2).err
    assert "install.sh --uninstall" in " ".join(said.split())
    said += palmgate("door", "remove", "front", "--yes", "--force", status=1).err
    assert "door add" not in said
    assert palmgate.sql("SELECT * FROM doors") == []
