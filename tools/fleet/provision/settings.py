"""Changing a door's config, as text, by `KEY=VALUE`. No I/O."""

import difflib
import json
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

from pydantic import ValidationError

from device.formats.config import LARGEST, Config
from device.formats.record import explain
from tools.common.errors import SiteError

Changes = Mapping[str, Any]  # by dotted key; None brings the default back
HEADING = "# Written by `palmgate door configure`. The site keeps a copy for `door replace`.\n"


def effective(config: Config) -> dict[str, Any]:
    """Every key, with its value."""
    return {
        key: value.as_posix() if isinstance(value, PurePath) else value
        for key, value in _flat(config.model_dump()).items()
    }


def parse_changes(assignments: Iterable[str]) -> Changes:
    keys, changes = _keys(), {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if key not in keys:
            close = difflib.get_close_matches(key, keys, n=1)
            close = [known for known in keys if known.endswith(f".{key}")] or close
            hint = f"did you mean {close[0]}?" if close else "`door configure DOOR` lists the keys"
            raise SiteError(f"a door's config has no key {key}: {hint}")
        if not equals or not text:
            raise SiteError(f"give {key} a value, as {key}=VALUE or {key}=default")
        changes[key] = _value(text)
    return changes


def changed(text: str, changes: Changes) -> str:
    """The config with these changes, checked. With none, it keeps its comments."""
    try:
        before = _flat(tomllib.loads(text))
        after = {key: value for key, value in {**before, **changes}.items() if value is not None}
        if after != before:
            lines = [f"{key} = {_toml(value)}\n" for key, value in after.items()]
            text = "".join([HEADING, *lines])
        if len(text.encode()) > LARGEST:
            raise SiteError(f"a config has at most {LARGEST >> 10} KiB")
        Config.model_validate(tomllib.loads(text))
    except ValidationError as error:
        if any(fault["loc"] == ("output",) for fault in error.errors()):
            raise SiteError("say what the door is wired to: output=relay or output=osdp") from error
        raise SiteError(f"the config would be wrong: {explain(error)}") from error
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise SiteError(f"the config is not TOML: {error}") from error
    return text


def _value(text: str) -> Any:
    """As in TOML, but a word needs no quotes, which a shell would eat."""
    if text.lower() in ("default", "none"):
        return None
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except ValueError:
        return text
    return value if isinstance(value, str | int | float) else text


def _toml(value: Any) -> str:
    return (
        repr(value)
        if isinstance(value, float)
        else json.dumps(value, ensure_ascii=False, default=str)
    )


def _flat(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat


def _keys() -> list[str]:
    return list(effective(Config(output="relay")))
