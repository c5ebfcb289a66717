import pytest

from device.formats.config import ConfigError, read_config

TEXT = '# Tür\noutput = "relay"\nstate = "here"\n[lock]\nunlock_seconds = 3\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_file_as_notepad_saves_it(tmp_path, encoding):
    (tmp_path / "door.toml").write_text(TEXT, encoding, newline="\r\n")
    config = read_config(tmp_path / "door.toml")
    assert (config.lock.unlock_seconds, config.state) == (3, tmp_path / "here")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "output: Field required"),
        ('output = "wiegand"', "output: .*'relay' or 'osdp'"),
        (TEXT + "observe_only = true", "lock.observe_only: there is no such key"),
        (TEXT + "[pins]\nrelay = 4", "pins.relay: GPIO 4"),
        (TEXT + "[pins]\nrelay = 22", "pins: relay and red are both"),
        (TEXT + "[presentation]\nframes = 1", "presentation.frames"),
        ("output = relay", "not TOML.*line 1"),
        ("#" * 70_000, "at most 64 KiB"),
    ],
    ids=lambda value: value[-20:],
)
def test_an_error_names_the_key(tmp_path, text, message):
    (tmp_path / "door.toml").write_text(text, "utf-8")
    with pytest.raises(ConfigError, match=f"door.toml.*{message}"):
        read_config(tmp_path / "door.toml")
