import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.formats.config import Config
from tests.support.rig import ROOT
from tools.common.errors import SiteError
from tools.fleet.provision.settings import changed, effective, first, parse_changes

BY_HAND = '# ours\noutput = "osdp"\n[lock]\nunlock_seconds = 2\n[pins]\ntamper = 16\n'
# As `door configure` of 0.2.0 wrote it.
DOTTED = 'lock.unlock_seconds = 2\npins.tamper = 16\noutput = "osdp"\nlock.held_open_seconds = 9\n'
INLINE = 'lock = {unlock_seconds = 2, held_open_seconds = 9}\noutput = "osdp"\n'
VALUES = {
    "observe_only": True,
    "lock.unlock_seconds": 1.5,
    "lock.held_open_seconds": 7,
    "pins.tamper": 26,
    "pins.exit_button": 6,
    "osdp.port": "/dev/ttyAMA0",
    "osdp.address": 3,
}


def after(*assignments, text=BY_HAND):
    return tomllib.loads(changed(text, parse_changes(assignments)))


def test_other_keys_stay_and_default_clears():
    assert after("osdp.port=/dev/ttyAMA0", "observe_only = True", "pins.tamper=default") == {
        "output": "osdp",
        "observe_only": True,
        "lock": {"unlock_seconds": 2},
        "osdp": {"port": "/dev/ttyAMA0"},
    }


def test_a_config_that_does_not_change_keeps_its_comments():
    assert changed(BY_HAND, parse_changes(["pins.tamper=16"])) == BY_HAND


def test_a_change_keeps_the_comments():
    template = (ROOT / "systemd/door.toml").read_text().replace("@OUTPUT@", "relay")
    text = changed(template, parse_changes(["lock.unlock_seconds=2", "pins.tamper=16"]))
    text = changed(text, parse_changes(["pins.tamper=default"]))
    assert sorted(text.splitlines()) == sorted([*template.splitlines(), "unlock_seconds = 2"])


@given(
    st.sampled_from([BY_HAND, BY_HAND.replace("\n", "\r\n"), BY_HAND.strip(), DOTTED, INLINE]),
    st.lists(st.tuples(st.sampled_from(sorted(VALUES)), st.booleans()), max_size=8),
)
def test_changes_reach_their_own_keys_in_any_layout(text, steps):
    expected = effective(Config.model_validate(tomllib.loads(text)))
    defaults = effective(Config(output="osdp"))
    for key, given_a_value in steps:
        text = changed(text, {key: VALUES[key] if given_a_value else None})
        expected[key] = VALUES[key] if given_a_value else defaults[key]
    assert effective(Config.model_validate(tomllib.loads(text))) == expected


def test_every_key_can_be_set():
    values = effective(Config(output="relay"))
    assignments = [f"{key}={value}" for key, value in values.items()]
    assert Config.model_validate(after(*assignments)) == Config(output="relay")


@given(st.text(st.characters(codec="utf-8")))
def test_a_value_cannot_set_another_key(text):
    port = f'/{text}"\noutput = "relay"'
    config = after(f"osdp.port={port}")
    assert (config["output"], config["osdp"]["port"]) == ("osdp", port)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("unlock_seconds=3", "did you mean lock.unlock_seconds"),
        ("lock.unlock_seconds", "give lock.unlock_seconds a value"),
        ("lock.unlock_seconds=2,5", "lock.unlock_seconds: .* number"),
        ("lock.unlock_seconds=nan", "finite"),
        ("pins.relay=4", "high while the Pi starts"),
        ("pins.relay=16", "both GPIO 16"),
        ("output=default", "output=relay or output=osdp"),
        ("osdp.port=" + "x" * 70_000, "at most 64 KiB"),
    ],
    ids=lambda text: text[:24],
)
def test_mistakes_are_named(assignment, message):
    with pytest.raises(SiteError, match=message):
        after(assignment)


def test_a_keypad_can_be_set_up_at_a_relay_door_only():
    changes = parse_changes(["keypad.port=/dev/ttyUSB0", "keypad.facility_code=42"])
    assert "/dev/ttyUSB0" in changed('output = "relay"', changes)
    with pytest.raises(SiteError, match="wire the keypad to the panel"):
        changed('output = "osdp"', changes)
    with pytest.raises(SiteError, match="at most 255"):
        changed('output = "relay"', parse_changes(["keypad.facility_code=256"]))


@pytest.mark.parametrize(
    ("words", "quarters"),
    [
        ("", [18, 19, 20, 21]),
        ("accept_prints=false", [18, 19, 20, 21]),
        ("accept_prints=true", []),
        (
            "pins.ring_top=9 pins.ring_right=10 pins.ring_bottom=11 pins.ring_left=13",
            [9, 10, 11, 13],
        ),
    ],
)
def test_a_new_doors_ring_is_wired_as_in_the_guide_unless_it_says_otherwise(words, quarters):
    text = first(parse_changes(["output=relay", *words.split()]))
    assert list(Config.model_validate(tomllib.loads(text)).pins.quarters.values()) == quarters
