"""Pairs the door with a site, and validates, installs and holds the gallery in force."""

import hashlib
import threading
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.daemon.state.gallery_file import File, GalleryFile
from device.daemon.state.heap import trim_heap
from device.daemon.state.persistent_state import PersistentState
from device.daemon.state.warmup import warm_up
from device.formats.envelope import Edition, GalleryError, check_size, unseal
from device.formats.gallery import Contents, check_every_palm, unpack
from device.formats.keys import parse_site_key, show_key
from device.pipeline.match.gallery import Gallery, Palm
from device.pipeline.match.recogniser import Recogniser
from device.pipeline.shortlist.posed import Posed

UNPAIRED = "this door is not paired with a site: run `palmgate-door pair`"
EMPTY = "no gallery is installed: run `palmgate-door install`"
UNUSABLE = "the stored gallery is unusable, so install a current one: {}"


class StoredGallery(Gallery):
    """Reads palms from the disk as they are shortlisted, and notes in `damage` if that fails."""

    damage: str | None = None

    def shortlists(self, posed: Posed, count: int) -> Iterator[list[Palm]]:
        try:
            yield from super().shortlists(posed, count)
        except (GalleryError, OSError) as error:
            self.damage = str(error)
            raise


@dataclass(frozen=True)
class InstalledGallery:
    edition: Edition
    contents: Contents
    gallery: StoredGallery
    recogniser: Recogniser
    model: str  # its version: a digest of the forest and the calibration


class GalleryManager:
    """`current` changes in one step, so it can be read from any thread."""

    def __init__(self, folder: Path, key: X25519PrivateKey, state: PersistentState) -> None:
        self._gallery_file, self._key, self._state = (
            GalleryFile(folder),
            key,
            state,
        )
        self.public_key = show_key(key.public_key())
        self._changing = threading.Lock()
        self._unsaved: File | None = None
        self._installed: InstalledGallery | None = None
        self._former: weakref.ref[InstalledGallery] | None = (
            None  # a hand may still be read against it
        )
        self._failure: str | None = None
        try:
            self._load()
        except FileNotFoundError:
            self._failure = EMPTY if state.values.site_key else UNPAIRED
        except (GalleryError, OSError) as error:
            self._failure = UNUSABLE.format(error)

    @property
    def current(self) -> InstalledGallery | None:
        installed = self._installed
        return None if not installed or installed.gallery.damage else installed

    @property
    def failure(self) -> str | None:
        installed = self._installed
        damage = installed.gallery.damage if installed else None
        return UNUSABLE.format(damage) if damage else self._failure

    def pair(self, site_key: str, *, replace: bool) -> bool:
        """Returns whether anything changed. A new site starts with no gallery, from number 1."""
        site_key = show_key(parse_site_key(site_key))
        with self._changing:
            if self._state.values.site_key == site_key:
                return False
            if self._state.values.site_key and not replace:
                raise GalleryError("this door is paired with another site: add --replace")
            self._installed, self._unsaved, self._failure = None, None, EMPTY
            self._state.update(site_key=site_key, latest=Edition())
            try:  # if the state was lost, the stored gallery still proves the site's last number
                self._load()
            except (GalleryError, OSError):
                self._gallery_file.drop()
            return True

    def install(self, stream: BinaryIO, size: int, site_key: str | None = None) -> InstalledGallery:
        """Raises GalleryError, and changes nothing, unless the whole file is good.

        With another `site_key` than its own, the door obeys that key from this gallery on.
        """
        check_size(size)
        site_key = site_key and show_key(parse_site_key(site_key))
        with self._changing:
            saved = self._state.values
            rekey = site_key not in (None, saved.site_key)
            trust = (site_key, Edition()) if rekey else (saved.site_key, saved.latest)
            try:
                file, on_disk = self._gallery_file.receive(stream, size)
                installed = self._check(file, *trust)
                self._former = weakref.ref(self._installed) if self._installed else None
                self._installed = installed
                if rekey:  # before the file: a power cut must not leave the former key obeyed
                    self._state.update(site_key=site_key, latest=installed.edition)
                self._save(file, installed.edition, on_disk=on_disk)
            finally:
                self._gallery_file.reserve()
                trim_heap()
            return installed

    def retry_writes(self) -> None:
        """Retry saving the gallery and reserving space, and free the former gallery's memory."""
        if not self._changing.acquire(blocking=False):
            return
        if self._unsaved:  # on an SD card, a large one would outlast the watchdog
            threading.Thread(target=self._retry_writes, name="save", daemon=True).start()
        else:
            self._retry_writes()

    def _retry_writes(self) -> None:
        try:
            if self._unsaved and self._installed:
                self._save(self._unsaved, self._installed.edition, on_disk=False)
            self._gallery_file.reserve()
            if self._former and not self._former():
                self._former = None
                trim_heap()
        finally:
            self._changing.release()

    def _load(self) -> None:
        saved = self._state.values
        self._installed = self._check(self._gallery_file.stored(), saved.site_key, saved.latest)
        self._failure = None
        self._state.update(latest=self._installed.edition)
        self._gallery_file.reserve()

    def _check(self, file: File, site_key: str | None, latest: Edition) -> InstalledGallery:
        if not site_key:
            raise GalleryError(UNPAIRED)
        opened = unseal(file.read, file.size, parse_site_key(site_key), self._key, latest)
        contents = unpack(opened)
        if opened.edition != latest:  # or else these very bytes have passed before
            check_every_palm(contents)
        model = contents.model
        version = hashlib.sha256(model.to_bytes() + model.calibration.to_json().encode())
        gallery, recogniser = StoredGallery(contents.palms), Recogniser(model)
        warm_up(recogniser, gallery)
        return InstalledGallery(
            opened.edition, contents, gallery, recogniser, version.hexdigest()[:12]
        )

    def _save(self, file: File, edition: Edition, *, on_disk: bool) -> None:
        try:
            try:
                (self._gallery_file.commit if on_disk else self._gallery_file.save)(file)
            except OSError:
                # The old gallery may admit someone just revoked: it must not return at a restart.
                self._state.update(latest=edition)
                self._gallery_file.drop()
                self._gallery_file.save(file)
            self._unsaved = self._failure = None
        except OSError as error:
            self._unsaved = file
            self._failure = f"the gallery is in force but could not be saved: {error.strerror}"
        self._state.update(latest=edition)
