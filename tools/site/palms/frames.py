"""The enrolled frames, palm by palm. They are the site's only record of anyone's hand."""

import hashlib
import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from device.pipeline.arrays import Grey
from tools.common.errors import SiteError
from tools.site.db.store import Store, now


@dataclass(frozen=True)
class Frame:
    pixels: Grey
    cropped: bool
    source: str  # the image file's name, by which people can tell their two palms apart

    @cached_property
    def digest(self) -> bytes:
        header = f"{self.pixels.shape} {self.cropped}".encode()
        return hashlib.sha256(header + self.pixels.tobytes()).digest()


@dataclass(frozen=True)
class FrameRecord:
    id: int
    digest: bytes
    source: str
    added_at: str


@dataclass(frozen=True)
class PalmRecord:
    id: int
    person: int
    number: int  # 1 or 2, in order of enrolment
    frames: list[FrameRecord]  # oldest first


def palms_of(store: Store, person: int) -> list[PalmRecord]:
    palms: dict[int, PalmRecord] = {}
    rows = store.db.execute(
        """SELECT palm, number, frames.id, digest, source, added_at
        FROM palms JOIN frames ON palm = palms.id WHERE person = ? ORDER BY number, frames.id""",
        (person,),
    )
    for palm, number, *frame in rows:
        record = palms.setdefault(palm, PalmRecord(palm, person, number, []))
        record.frames.append(FrameRecord(*frame))
    return list(palms.values())


def add_palm(store: Store, person: int, number: int) -> int:
    insert = "INSERT INTO palms (person, number) VALUES (?, ?) RETURNING id"
    return int(store.db.execute(insert, (person, number)).fetchone()[0])


def remove_palm(store: Store, palm: int) -> None:
    store.db.execute("DELETE FROM palms WHERE id = ?", (palm,))


def add_frame(store: Store, palm: int, frame: Frame) -> int:
    png = io.BytesIO()
    Image.fromarray(frame.pixels).save(png, "PNG", compress_level=3)  # higher gains little on skin
    source = frame.source.encode(errors="replace").decode()  # a file's name need not be UTF-8
    added = store.db.execute(
        """INSERT INTO frames (palm, digest, source, added_at, cropped, png)
        VALUES (?, ?, ?, ?, ?, ?) RETURNING id""",
        (palm, frame.digest, source, now(), frame.cropped, png.getvalue()),
    )
    return int(added.fetchone()[0])


def load_frame(store: Store, frame: int) -> Frame | None:
    """None if another command has just removed it."""
    select = "SELECT png, cropped, source FROM frames WHERE id = ?"
    if not (row := store.db.execute(select, (frame,)).fetchone()):
        return None
    png, cropped, source = row
    try:
        return Frame(np.array(Image.open(io.BytesIO(png), formats=["PNG"])), bool(cropped), source)
    except OSError as error:
        raise SiteError(
            f"the stored frame of {source} is damaged: restore the site from a backup"
        ) from error
