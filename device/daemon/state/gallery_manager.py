"""Pairs the door with a site, and validates, installs and holds the gallery in force."""

import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.daemon.state.gallery_file import File, GalleryFile, Region, overwrite
from device.daemon.state.heap import trim_heap
from device.daemon.state.installed_gallery import InstalledGallery
from device.daemon.state.persistent_state import PersistentState
from device.formats.control import Holdings
from device.formats.envelope import (
    Edition,
    GalleryError,
    Opened,
    StoredRecord,
    check_not_older,
    check_size,
    unseal,
)
from device.formats.gallery import apply, check_palms_open, unpack, unpack_with_parts
from device.formats.keys import parse_site_key, show_key

UNPAIRED = "this door is not paired with a site: run `palmgate-door pair`"
EMPTY = "no gallery is installed: run `palmgate-door install`"
UNUSABLE = "the stored gallery is unusable, so install a current one: {}"
# With so many parts, or so many bytes of them, a door asks for a whole gallery in their place.
MOST_PARTS, MOST_PART_BYTES = 500, 64 << 20


class GalleryManager:
    """`current` changes in one step, so it can be read from any thread."""

    def __init__(self, folder: Path, key: X25519PrivateKey, state: PersistentState) -> None:
        self._gallery_file, self._key, self._state = GalleryFile(folder), key, state
        self.public_key = show_key(key.public_key())
        self._changing = threading.Lock()
        self._unsaved: File | None = None
        self._installed: InstalledGallery | None = None
        self._former: weakref.ref[InstalledGallery] | None = None  # a search may still use it
        self._outdated: list[Region] = []  # records that have yet to be overwritten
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
            self._outdated = []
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
                opened = self._unseal(region := Region.of(file), *trust)
                check_palms_open((contents := unpack(opened)).palms)
                installed = InstalledGallery.of(opened, contents, {opened.edition.number: region})
                self._put_in_force(installed, outdated=[])
                if rekey:  # before the file: a power cut must not leave the former key obeyed
                    self._state.update(site_key=site_key, latest=installed.edition)
                self._save(file, installed.edition, on_disk=on_disk)
            finally:
                self._gallery_file.reserve()
                trim_heap()
            return installed

    def holdings(self) -> Holdings:
        """What a part would change. Raises GalleryError if the door needs a whole gallery."""
        installed = self._changeable()
        contents = installed.contents
        members = {person: contents.stamps.get(person, 0) for person in contents.members}
        return Holdings(edition=installed.edition, model=contents.model_stamp, members=members)

    def install_part(self, part: bytes) -> InstalledGallery:
        """Raises GalleryError, and changes nothing, unless all of it is good and has been saved.

        A whole gallery can then be sent in its place, and that has room reserved on the disk.
        """
        with self._changing:
            before = self._changeable()
            try:
                installed, outdated = self._save_part(before, part)
            except BaseException:
                with suppress(OSError):
                    self._gallery_file.end_parts(before.last_part)
                raise
            self._put_in_force(installed, outdated)
            self._state.update(latest=installed.edition)
            self._overwrite_outdated()
            self._gallery_file.reserve()
            return installed

    def retry_writes(self) -> None:
        """Retry what could not be written, free a former gallery's memory, and check some palms."""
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
            self._overwrite_outdated()
            self._gallery_file.reserve()
            if installed := self.current:
                installed.gallery.check_next()
            if self._former and not self._former():
                self._former = None
                trim_heap()
        finally:
            self._changing.release()

    def _load(self) -> None:
        """Reads no palm. If a part is lost or damaged, what is left is older than the latest."""
        site_key, latest = self._state.values.site_key, self._state.values.latest
        whole = Region.of(self._gallery_file.stored())
        chain = [self._unseal(whole, site_key, Edition(), stored=True)]
        regions = {chain[0].edition.number: whole}
        with suppress(GalleryError):  # a power cut may have left the parts of a former gallery
            for part in self._gallery_file.stored_parts():
                chain.append(self._unseal(part, site_key, chain[-1].edition, stored=True))
                regions[chain[-1].edition.number] = part
        check_not_older(chain[-1].edition, latest)
        contents, outdated = unpack_with_parts(chain[0], chain[1:])
        self._put_in_force(installed := InstalledGallery.of(chain[-1], contents, regions), outdated)
        self._state.update(latest=installed.edition)
        with suppress(OSError):
            self._gallery_file.end_parts(installed.last_part)
        self._overwrite_outdated()
        self._gallery_file.reserve()

    def _unseal(
        self, region: Region, site_key: str | None, latest: Edition, *, stored: bool = False
    ) -> Opened:
        if not site_key:
            raise GalleryError(UNPAIRED)
        site = parse_site_key(site_key)
        return unseal(region.read, region.size, site, self._key, latest, stored=stored)

    def _changeable(self) -> InstalledGallery:
        if not (installed := self.current) or self.failure:
            raise GalleryError(f"the door needs a whole gallery: {self.failure}")
        last = installed.last_part
        if last and (len(installed.regions) > MOST_PARTS or last.end > MOST_PART_BYTES):
            raise GalleryError("the door needs a whole gallery: it has many parts")
        return installed

    def _save_part(
        self, before: InstalledGallery, part: bytes
    ) -> tuple[InstalledGallery, list[StoredRecord]]:
        try:
            region = self._gallery_file.receive_part(part, before.last_part)
            opened = self._unseal(region, self._state.values.site_key, before.edition)
            contents, outdated = apply(before.contents, before.edition, opened)
            installed = before.changed(opened, contents, region)
            self._gallery_file.commit_part(region)
        except OSError as error:
            raise GalleryError(f"the part could not be saved: {error.strerror}") from error
        return installed, outdated

    def _put_in_force(self, installed: InstalledGallery, outdated: list[StoredRecord]) -> None:
        for record in outdated:
            record.keep()
        self._former = weakref.ref(self._installed) if self._installed else None
        self._installed, self._failure = installed, None
        self._outdated = [installed.region_of(record) for record in outdated]

    def _overwrite_outdated(self) -> None:
        """No part is taken until this is done, so a start need only do it for the last one."""
        if not self._outdated:
            return
        try:
            overwrite(self._outdated)
            self._outdated, self._failure = [], None
        except OSError as error:
            self._failure = f"former templates could not be overwritten: {error.strerror}"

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
