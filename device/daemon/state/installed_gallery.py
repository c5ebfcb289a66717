"""A gallery as the door searches it. A change makes a new one, and leaves this one as it is."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

from device.daemon.state.gallery_file import Region
from device.daemon.state.warmup import warm_up
from device.formats.envelope import Edition, GalleryError, Opened, StoredRecord
from device.formats.gallery import Contents, check_palms_open
from device.pipeline.match.gallery import Gallery, Palm
from device.pipeline.match.model import Model
from device.pipeline.match.recogniser import Recogniser
from device.pipeline.shortlist.posed import Posed

CHECKED_AT_ONCE = 2  # palms, every few seconds: 10,000 in seven hours, and no hand waits for it


class StoredGallery(Gallery):
    """Reads palms from the disk as they are shortlisted, and notes in `damage` if that fails."""

    damage: str | None = None
    checked = 0  # palms so far, in this round

    def shortlists(self, posed: Posed, count: int) -> Iterator[list[Palm]]:
        try:
            yield from super().shortlists(posed, count)
        except (GalleryError, OSError) as error:
            self.damage = str(error)
            raise

    def check_next(self, count: int = CHECKED_AT_ONCE) -> None:
        """Read the next few palms in turn, to find damage before a hand does."""
        first = self.checked if self.checked < len(self) else 0
        self.checked = first + count
        try:
            check_palms_open(self._entries[first : self.checked])
        except (GalleryError, OSError) as error:
            self.damage = str(error)


@dataclass(frozen=True)
class InstalledGallery:
    edition: Edition
    contents: Contents
    gallery: StoredGallery
    recogniser: Recogniser
    model: str  # its version: a digest of the forest and the calibration
    regions: Mapping[int, Region]  # by their numbers: the whole gallery, and then each part

    @classmethod
    def of(cls, opened: Opened, contents: Contents, regions: Mapping[int, Region]) -> Self:
        gallery, recogniser = StoredGallery(contents.palms), Recogniser(contents.model)
        warm_up(recogniser, gallery)
        return cls(opened.edition, contents, gallery, recogniser, _version(contents.model), regions)

    def changed(self, part: Opened, contents: Contents, region: Region) -> Self:
        """With the `contents` that a part has made of it. Raises GalleryError."""
        before = set(self.contents.palms)
        check_palms_open(palm for palm in contents.palms if palm not in before)
        regions = {**self.regions, part.edition.number: region}
        if contents.model is not self.contents.model:
            return self.of(part, contents, regions)
        gallery = StoredGallery(contents.palms)
        gallery.checked = self.gallery.checked
        return replace(
            self, edition=part.edition, contents=contents, gallery=gallery, regions=regions
        )

    @property
    def last_part(self) -> Region | None:
        return self.regions[self.edition.number] if len(self.regions) > 1 else None

    def region_of(self, record: StoredRecord) -> Region:
        home = self.regions[record.records.number]
        return Region(home.file, home.start + record.offset, record.end - record.offset)


def _version(model: Model) -> str:
    return hashlib.sha256(model.to_bytes() + model.calibration.to_json().encode()).hexdigest()[:12]
