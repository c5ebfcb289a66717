"""The door's keys and its one gallery, on the disk and in memory."""

import contextlib
import hashlib
import os
import threading
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.daemon.memory import Memory
from device.formats.envelope import Edition, GalleryError, check_size, unseal
from device.formats.files import replace_file
from device.formats.gallery import Contents, unpack
from device.formats.keys import parse_site_key, show_key
from device.pipeline.match.gallery import Gallery
from device.pipeline.match.recogniser import Recogniser

HEADROOM = 1 << 20  # bytes kept beyond the gallery's size: a revocation may come with joiners
UNPAIRED = "this door is not paired with a site: run `palmgate-door pair`"
EMPTY = "no gallery is installed: run `palmgate-door install`"


@dataclass(frozen=True)
class Installed:
    edition: Edition
    contents: Contents
    gallery: Gallery
    recogniser: Recogniser
    model: str  # its version: a digest of the forest and the calibration


class Keeper:
    """`current` changes in one step, so it can be read from any thread."""

    def __init__(self, folder: Path, key: X25519PrivateKey, memory: Memory) -> None:
        self._path, self._spare = folder / "gallery", folder / "gallery.spare"
        self._key, self._memory = key, memory
        self.public_key = show_key(key.public_key())
        self._changing = threading.Lock()
        self._unsaved: bytes | None = None
        self.current: Installed | None = None
        self.failure: str | None = None
        try:
            size = self._path.stat().st_size
            check_size(size)
            self.current = self._check(self._path.read_bytes())
            memory.update(latest=self.current.edition)
            self._reserve(size)
        except FileNotFoundError:
            self.failure = EMPTY if memory.facts.site_key else UNPAIRED
        except (GalleryError, OSError) as error:
            self.failure = f"the stored gallery is unusable, so install a current one: {error}"

    def pair(self, site_key: str, *, replace: bool) -> bool:
        """Returns whether anything changed. A new site starts with no gallery, from number 1."""
        site_key = show_key(parse_site_key(site_key))
        with self._changing:
            if self._memory.facts.site_key == site_key:
                return False
            if self._memory.facts.site_key and not replace:
                raise GalleryError("this door is paired with another site: add --replace")
            self.current, self._unsaved, self.failure = None, None, EMPTY
            self._memory.update(site_key=site_key, latest=Edition())
            try:  # after a loss of memory, the stored gallery still proves the site's last number
                self.current, self.failure = self._check(self._path.read_bytes()), None
                self._memory.update(latest=self.current.edition)
            except (GalleryError, OSError):
                self._path.unlink(missing_ok=True)
            return True

    def install(self, file: bytes) -> Installed:
        """Raises GalleryError, and changes nothing, unless the whole file is good."""
        with self._changing:
            self.current = installed = self._check(file)
            self._save(file, installed.edition)
            return installed

    def catch_up(self) -> None:
        """Try again to save a gallery for which there was no room."""
        if self._changing.acquire(blocking=False):
            try:
                if self._unsaved and self.current:
                    self._save(self._unsaved, self.current.edition)
            finally:
                self._changing.release()

    def _check(self, file: bytes) -> Installed:
        facts = self._memory.facts
        if not facts.site_key:
            raise GalleryError(UNPAIRED)
        edition, data = unseal(file, parse_site_key(facts.site_key), self._key, facts.latest)
        contents = unpack(data)
        model = contents.model
        version = hashlib.sha256(model.to_bytes() + model.calibration.to_json().encode())
        gallery = Gallery(contents.palms)
        return Installed(edition, contents, gallery, Recogniser(model), version.hexdigest()[:12])

    def _save(self, file: bytes, edition: Edition) -> None:
        try:
            try:
                replace_file(self._path, file, through=self._spare)
            except OSError:
                # The old gallery may admit someone just revoked: it must not return at a restart.
                self._memory.update(latest=edition)
                self._path.unlink(missing_ok=True)
                replace_file(self._path, file, through=self._spare)
            self._unsaved = self.failure = None
            self._reserve(len(file))
        except OSError as error:
            self._unsaved = file
            self.failure = f"the gallery is in force but could not be saved: {error.strerror}"
        self._memory.update(latest=edition)

    def _reserve(self, size: int) -> None:
        """Hold room for the next gallery, as far as there is any."""
        with contextlib.suppress(OSError), open(self._spare, "ab", opener=_private) as spare:
            os.posix_fallocate(spare.fileno(), 0, size)
            os.posix_fallocate(spare.fileno(), size, HEADROOM)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
