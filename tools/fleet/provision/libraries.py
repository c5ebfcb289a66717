"""The door's locked libraries, fetched for its processor and Python, and kept on this computer."""

import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from platformdirs import user_cache_path

from tools.common.errors import Remedy, SiteError
from tools.common.progress import Feedback
from tools.fleet.provision import package

MACHINES = ("aarch64", "x86_64")
PYTHONS = ("3.11", "3.12", "3.13")
GLIBC = 36  # 2.36 is Bookworm's, the oldest system that a door can have


@dataclass(frozen=True)
class Target:
    machine: str
    python: str

    def __post_init__(self) -> None:
        if self.machine not in MACHINES or self.python not in PYTHONS:
            raise SiteError(
                f"Palmgate does not run on {self.machine} with Python {self.python}: "
                "write the 64-bit Raspberry Pi OS, Bookworm or Trixie, to the card"
            )


PIS = Target("aarch64", "3.11"), Target("aarch64", "3.13")  # Bookworm and Trixie


@dataclass(frozen=True)
class Library:
    pin: str  # name==version
    digests: frozenset[str]  # SHA-256 of its files for every platform


def locked(target: Target) -> list[Library]:
    """pip would judge the lock's conditions by this computer, whatever platform it is asked for."""
    door = {
        "python_version": target.python,
        "python_full_version": f"{target.python}.0",
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
        "platform_machine": target.machine,
        "platform_system": "Linux",
        "sys_platform": "linux",
        "os_name": "posix",
    }
    text = (package.system_folder() / "requirements.lock").read_text(encoding="utf-8")
    libraries = []
    for line in text.replace("\\\n", " ").splitlines():
        wanted, *digests = (part.strip() for part in line.partition("#")[0].split("--hash=sha256:"))
        if wanted and (not (one := Requirement(wanted)).marker or one.marker.evaluate(door)):
            libraries.append(Library(f"{one.name}{one.specifier}", frozenset(digests)))
    return libraries


def cache_folder() -> Path:
    named = os.environ.get("PALMGATE_WHEELS")
    return Path(named) if named else user_cache_path("palmgate", appauthor=False) / "wheels"


def fetch(libraries: Sequence[Library], target: Target, feedback: Feedback) -> list[Path]:
    """Their wheels, each checked against the lock. Only what is not yet here needs the internet."""
    folder = cache_folder() / f"{target.machine}-{target.python}"
    folder.mkdir(parents=True, exist_ok=True)
    if missing := [one for one, path in _find(libraries, folder).items() if not path]:
        feedback.note(
            f"Fetching {len(missing)} libraries for {target.machine}, Python {target.python}."
        )
        _download(missing, target, folder)
    return [path for path in _find(libraries, folder).values() if path]


def _find(libraries: Sequence[Library], folder: Path) -> dict[Library, Path | None]:
    held = {hashlib.sha256(path.read_bytes()).hexdigest(): path for path in folder.glob("*.whl")}
    return {one: next((held[d] for d in one.digests if d in held), None) for one in libraries}


def _download(libraries: Sequence[Library], target: Target, folder: Path) -> None:
    """With pip, so that the user's index, proxy and certificates apply."""
    platforms = [f"manylinux_2_{minor}" for minor in range(GLIBC, 16, -1)] + ["manylinux2014"]
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        wanted = Path(temporary) / "wanted.txt"
        wanted.write_text(
            "\n".join(" --hash=sha256:".join([one.pin, *one.digests]) for one in libraries)
        )
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-input", "--retries=2"]
        command += ["--disable-pip-version-check", "--no-deps", "--only-binary=:all:"]
        command += ["--implementation=cp", f"--python-version={target.python}"]
        command += [f"--platform={platform}_{target.machine}" for platform in platforms]
        command += ["--require-hashes", f"--requirement={wanted}", f"--dest={temporary}"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            said = done.stderr.strip().splitlines() or ["it failed"]
            reason = next((line for line in reversed(said) if line.startswith("ERROR")), said[-1])
            raise SiteError(
                f"the door's libraries could not be fetched. pip said: {reason}",
                Remedy.FETCH_LIBRARIES,
            )
        for path in Path(temporary).glob("*.whl"):
            path.replace(folder / path.name)
