import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.formats.config import Config
from tools.common.errors import SiteError
from tools.fleet.provision.settings import changed, effective, parse_changes

BY_HAND = '# ours\noutput = "osdp"\n[lock]\nunlock_seconds = 2\n[pins]\ntamper = 16\n'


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
