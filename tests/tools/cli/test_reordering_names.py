import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.formats.keys import show_key

ODD = "Ada\u202egnp"
REFUSAL = "cannot hold U+202E"


def door_key():
    return show_key(X25519PrivateKey.generate().public_key())


@pytest.fixture
def load(palmgate, tmp_path):
    def run(text, *options, status=0):
        (file := tmp_path / "staff.csv").write_text(text, encoding="utf-8")
        return palmgate("people", "import", file, "--yes", *options, status=status)

    return run


@pytest.fixture
def key(palmgate):
    """Of the door front. The site also has Bo, who is in the group staff."""
    palmgate("door", "pair", "front", key := door_key())
    palmgate("group", "add", "staff")
    palmgate("people", "add", "Bo", "--staff-number", 7, "--groups", "staff")
    return key


def test_no_command_stores_a_name_that_reorders_text(palmgate, key):
    for command in (
        ("people", "add", ODD),
        ("people", "rename", "Bo", ODD),
        ("enroll", ODD, "--door", "front"),
        ("group", "add", ODD),
        ("group", "rename", "staff", ODD),
        ("door", "pair", ODD, door_key()),
        ("door", "add", ODD, "not an address"),
        ("door", "rename", "front", ODD),
        ("holiday", "add", "2099-01-01", ODD),
        ("token", "add", ODD, "--role", "viewer"),
        ("account", "add", ODD, "--role", "viewer"),
    ):
        done = palmgate(*command, status=None)
        assert done.status, command
        assert REFUSAL in done.err, command


@pytest.mark.parametrize("row", [f"{ODD},8,staff", f"{ODD},7,staff", f"Bo,7,{ODD}"])
def test_no_import_stores_one(key, load, row):
    done = load(f"name,staff_number,groups\n{row}\n", "--rename", status=None)
    assert done.status
    assert REFUSAL in done.out + done.err


def test_those_that_a_site_already_holds_go_on_working(palmgate, key, load, tmp_path):
    palmgate.sql(f"UPDATE people SET name = '{ODD}'")
    palmgate.sql(f"UPDATE doors SET name = '{ODD}'")
    palmgate.sql(f"UPDATE groups SET name = '{ODD}', folded = lower('{ODD}') WHERE name = 'staff'")
    palmgate("people", "export", exported := tmp_path / "exported.csv")
    for text in (exported.read_text(encoding="utf-8"), f"name,groups\n{ODD},{ODD}\n"):
        assert [row["action"] for row in load(text, "--json").lines] == ["same"]
    palmgate("door", "pair", ODD, key)
    palmgate("people", "set", ODD, "--card", 5, "--groups", ODD)
    assert "\u202e" not in palmgate("people").out
    for kind in ("people", "group", "door"):
        palmgate(kind, "rename", ODD, "Plain")
