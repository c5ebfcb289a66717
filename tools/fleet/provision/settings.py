"""Applies `KEY=VALUE` changes to the text of a door's config. It does no I/O."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

import tomlkit
from pydantic import ValidationError

from device.formats.config import LARGEST, Config
from device.formats.record import explain
from device.outputs.settings import PinSettings
from tools.common.errors import InvalidError, Remedy

Changes = Mapping[str, Any]  # by dotted key; None brings the default back
GUIDE_QUARTERS = PinSettings().with_quarters().quarters
HEADING = "# Written by `palmgate door configure`. The site keeps a copy for `door replace`.\n"


def effective(config: Config) -> dict[str, Any]:
    """Every dotted key of the config with its value, defaults included."""
    return {
        key: value.as_posix() if isinstance(value, PurePath) else value
        for key, value in _flat(config.model_dump()).items()
    }


def parse_changes(assignments: Iterable[str]) -> Changes:
    keys, changes = list(effective(Config(output="relay"))), {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if key not in keys:
            close = difflib.get_close_matches(key, keys, n=1)
            close = [known for known in keys if known.endswith(f".{key}")] or close
            if close:
                raise InvalidError(f"a door's config has no key {key}: did you mean {close[0]}?")
            raise InvalidError(f"a door's config has no key {key}", Remedy.LIST_SETTINGS)
        if not equals or not text:
            raise InvalidError(f"give {key} a value, as {key}=VALUE or {key}=default")
        changes[key] = _value(text)
    return changes


def first(changes: Changes) -> str:
    """A new door's config. Its ring is wired as in the guide, unless the changes speak of it."""
    guide = {f"pins.ring_{name}": pin for name, pin in GUIDE_QUARTERS.items()}
    if changes.get("accept_prints") or guide.keys() & changes.keys():
        return changed("", changes)
    return changed("", {**changes, **guide})


def changed(text: str, changes: Changes) -> str:
    """Returns the config with these changes, validated. Its comments and layout are kept."""
    try:
        before = _flat(tomllib.loads(text))
        for key, value in changes.items():
            if value != before.get(key):
                text = _with_value(text or HEADING, key, value)
        if len(text.encode()) > LARGEST:
            raise InvalidError(f"a config has at most {LARGEST >> 10} KiB")
        Config.model_validate(tomllib.loads(text))
    except ValidationError as error:
        if any(fault["loc"] == ("output",) for fault in error.errors()):
            raise InvalidError(
                "say what the door is wired to: output=relay or output=osdp"
            ) from error
        raise InvalidError(f"the config would be wrong: {explain(error)}") from error
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InvalidError(f"the config is not TOML: {error}") from error
    return text


def _value(text: str) -> Any:
    """Parses a TOML value. A string needs no quotes, as a shell would remove them."""
    if text.lower() in ("default", "none"):
        return None
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except ValueError:
        return text
    return value if isinstance(value, str | int | float) else text


def _with_value(text: str, key: str, value: Any) -> str:
    document = tomlkit.parse(text)
    section, _, name = key.rpartition(".")
    table = document.setdefault(section, {}) if section else document
    if not isinstance(table, dict):
        raise InvalidError(f"the config would be wrong: {section} must be a table")
    if value is not None:
        table[name] = value
    else:
        del table[name]
        if section and not table and "#" not in tomlkit.dumps(table):
            del document[section]
    return tomlkit.dumps(document)


def _flat(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat
