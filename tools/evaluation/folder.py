"""A researcher's folder of images: whose palm each one shows, and in which capture session."""

import re
from dataclasses import dataclass
from pathlib import Path

from tools.common.errors import InvalidError, Remedy
from tools.common.images import is_image, list_folders, list_images

FIELDS = ("palm", "person", "hand", "session")

_SESSION_FOLDER = re.compile(r"session[ _-]?(\d+)", re.I)
_SESSION_IN_NAME = re.compile(r"(?:^|[ _/-])(?:s|session[ _-]?)(\d+)[ _/-]", re.I)
_HAND_FOLDER = re.compile(r"[lr]|(left|right)([ _-]?(hand|palm)s?)?", re.I)
_HAND_IN_NAME = re.compile(
    r"^(left|right|l|r)[ _-]+|([ _-]+|(?<=\d))((left|right)([ _-]?hand)?|[ablr]|[lr]h)$", re.I
)


class EvaluationError(InvalidError):
    """The folder cannot be measured as asked. The message says why."""


@dataclass(frozen=True)
class PalmImage:
    path: Path
    name: str  # the path below the folder
    palm: str
    person: str
    session: str  # empty where the name does not say


@dataclass(frozen=True)
class Listing:
    images: list[PalmImage]
    unlabelled: list[str]  # images whose names do not say whose they are
    notes: list[str]


def read_folder(folder: Path, pattern: str | None = None) -> Listing:
    """Label the images in and below a folder, by the folders they are in or by a pattern."""
    if not folder.is_dir():
        raise EvaluationError(f"{folder} is not a folder")
    paths = [path for inner in list_folders(folder) for path in list_images(inner)]
    paths += sorted(path for path in folder.iterdir() if is_image(path))
    if not paths:
        raise EvaluationError(f"no images in {folder}")
    expression = _compile(pattern) if pattern else None
    images, unlabelled, nested = [], [], []
    for path in paths:
        name = path.relative_to(folder).as_posix()
        fields, spare = _fields_of_folders(name)
        if expression:
            found = expression.search(name)
            named = found.groupdict() if found else {}
            if named.keys() & {"palm", "person"}:
                fields.pop("palm", None)
            fields = fields | named if found else {}
        palm = "_".join(fields[key] for key in ("person", "palm", "hand") if key in fields)
        if not palm:
            unlabelled.append(name)
            continue
        person = fields.get("person") or _HAND_IN_NAME.sub("", fields.get("palm", "")) or palm
        session = re.sub(r"^0+(?=\d)", "", fields.get("session", ""))
        images.append(PalmImage(path, name, palm, person, session))
        nested += [name] if spare else []
    if not images and pattern:
        raise EvaluationError(f"the pattern {pattern} finds no palm in any name, such as {name}")
    if not images:
        raise EvaluationError(
            f"{folder} has no folder per palm. Say where the palm stands in names such as {name}",
            Remedy.GIVE_PATTERN,
        )
    notes = []
    if pattern:
        first = images[0]
        notes.append(
            f"The pattern reads {first.name} as palm {first.palm} of person {first.person}, "
            f"capture session {first.session or 'unknown'}."
        )
    elif nested:
        notes.append(f"Deeper images, such as {nested[0]}, count as their top folder's palm.")
    return Listing(images, unlabelled, notes)


def _fields_of_folders(name: str) -> tuple[dict[str, str], bool]:
    """The fields that a path's folders name, and whether it has folders that name none."""
    fields: dict[str, str] = {}
    *folders, file = name.split("/")
    below = []
    for part in folders:
        if session := _SESSION_FOLDER.fullmatch(part):
            fields["session"] = session[1]
        elif len(folders) > 1 and "hand" not in fields and _HAND_FOLDER.fullmatch(part):
            fields["hand"] = part
        elif "palm" not in fields:
            fields["palm"] = part
        else:
            below.append(part)
    if session := _SESSION_IN_NAME.search("/".join([*below, file])):
        fields.setdefault("session", session[1])
    return fields, any(not _SESSION_IN_NAME.fullmatch(f"{part}/") for part in below)


def _compile(pattern: str) -> re.Pattern[str]:
    """A pattern matches the end of a path, from a slash on, with or without the extension."""
    named = re.findall(r"\{(.*?)\}", pattern)
    if not named or not set(named) <= set(FIELDS) or len(set(named)) < len(named):
        fields = ", ".join(f"{{{field}}}" for field in FIELDS)
        raise EvaluationError(f"the pattern {pattern} must use one or more of {fields}, once each")
    wildcards = {"*": "[^/]*?", "?": "[^/]"} | {f"{{{f}}}": f"(?P<{f}>[^/]+?)" for f in FIELDS}
    # A field takes as little as it can, but 017_a must not lose its hand.
    wildcards["{palm}"] = r"(?P<palm>[^/]+?(?:[ _-](?:left|right|[ablr])(?![^\W_]))?)"
    parts = re.split(r"(\{.*?\}|\*|\?)", re.sub(r"\*+", "*", pattern))
    body = "".join(wildcards.get(part, re.escape(part)) for part in parts)
    ending = "" if is_image(Path(pattern)) or pattern.endswith(".*") else r"\.\w+"
    return re.compile(f"(?:^|/){body}{ending}$", re.I)
