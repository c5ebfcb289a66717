"""The enrolled frames, palm by palm. They are the site's only record of anyone's hand."""

import hashlib
import io
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from tools.site.db.salvage import despite_corruption
from tools.site.db.store import Store, now
from tools.site.people import people
from tools.site.people.people import Person
from tools.site.privacy import audit

if TYPE_CHECKING:  # NumPy and Pillow are imported late, as most commands read no image
    from device.pipeline.arrays import Grey

PALM_NUMBERS = (1, 2)


@dataclass(frozen=True)
class Frame:
    pixels: "Grey"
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
    damaged: bool


@dataclass(frozen=True)
class DamagedFrame:
    id: int
    owner: Person
    number: int  # of the palm
    source: str | None  # None if that is lost too

    def __str__(self) -> str:
        image = f"The stored image {self.source}" if self.source else "A stored image"
        return f"{image} of {self.owner}, palm {self.number}, is damaged"


@dataclass(frozen=True)
class PalmRecord:
    id: int
    person: int
    number: int  # 1 or 2, in order of enrolment
    frames: list[FrameRecord]  # oldest first


def palms_of(store: Store, person: int) -> list[PalmRecord]:
    palms: dict[int, PalmRecord] = {}
    rows = store.db.execute(
        """SELECT palm, number, frames.id, digest, source, added_at,
        frames.id IN (SELECT frame FROM damaged_frames)
        FROM palms JOIN frames ON palm = palms.id WHERE person = ? ORDER BY number, frames.id""",
        (person,),
    )
    for palm, number, *frame in rows:
        record = palms.setdefault(palm, PalmRecord(palm, person, number, []))
        record.frames.append(FrameRecord(*frame))
    return list(palms.values())


def frame_ids(store: Store, palm: int) -> list[int]:
    """Oldest first. It reads only an index, so damage to the frames does not stop it."""
    return sorted(id for (id,) in store.db.execute("SELECT id FROM frames WHERE palm = ?", (palm,)))


def add_palm(store: Store, person: int, number: int) -> int:
    insert = "INSERT INTO palms (person, number) VALUES (?, ?) RETURNING id"
    return int(store.db.execute(insert, (person, number)).fetchone()[0])


def remove_palm(store: Store, palm: int) -> None:
    store.db.execute("DELETE FROM palms WHERE id = ?", (palm,))


def give_palm(store: Store, palm: PalmRecord, person: int, number: int) -> None:
    """Move a palm to another person. If they have one of this number, it gets the frames."""
    select = "SELECT id FROM palms WHERE person = ? AND number = ?"
    if not (theirs := store.db.execute(select, (person, number)).fetchone()):
        move = "UPDATE palms SET person = ?, number = ? WHERE id = ?"
        store.db.execute(move, (person, number, palm.id))
        return
    store.db.execute("UPDATE OR IGNORE frames SET palm = ? WHERE palm = ?", (*theirs, palm.id))
    remove_palm(store, palm.id)  # with the frames that both had


def add_frame(store: Store, palm: int, frame: Frame) -> int:
    from PIL import Image

    png = io.BytesIO()
    Image.fromarray(frame.pixels).save(png, "PNG", compress_level=3)  # higher gains little on skin
    source = frame.source.encode(errors="replace").decode()  # a file's name need not be UTF-8
    added = store.db.execute(
        """INSERT INTO frames (palm, digest, source, added_at, cropped, png)
        VALUES (?, ?, ?, ?, ?, ?) RETURNING id""",
        (palm, frame.digest, source, now(), frame.cropped, png.getvalue()),
    )
    return int(added.fetchone()[0])


def remove_frame(store: Store, frame: int) -> None:
    store.db.execute("DELETE FROM frames WHERE id = ?", (frame,))
    take_back(store, frame)


def take_back(store: Store, frame: int) -> None:
    """It is no longer set aside."""
    store.db.execute("DELETE FROM damaged_frames WHERE frame = ?", (frame,))


def load_frame(store: Store, palm: int, frame: int) -> Frame | None:
    """None if another command has just removed it, or if it is damaged, which sets it aside."""
    import numpy as np
    from PIL import Image

    source = None
    with despite_corruption():
        select = "SELECT source FROM frames WHERE id = ?"
        (source,) = store.db.execute(select, (frame,)).fetchone() or (None,)
        select = "SELECT CAST(png AS BLOB), cropped, digest FROM frames WHERE id = ?"
        for png, cropped, digest in store.db.execute(select, (frame,)).fetchall():
            with suppress(OSError, SyntaxError, ValueError):
                pixels = np.array(Image.open(io.BytesIO(png), formats=["PNG"]))
                if (whole := Frame(pixels, bool(cropped), str(source))).digest == digest:
                    return whole
    _set_aside(store, palm, frame, source)
    return None


def damaged(store: Store) -> list[DamagedFrame]:
    """Those that have been set aside. Each stays until it is removed."""
    rows = store.db.execute(
        """SELECT frame, person, number, source
        FROM damaged_frames JOIN palms ON palm = palms.id ORDER BY frame"""
    ).fetchall()
    return [
        DamagedFrame(frame, owner, number, source)
        for frame, person, number, source in rows
        if (owner := people.get(store, person))
    ]


def _set_aside(store: Store, palm: int, frame: int, source: object) -> None:
    if store.db.execute("SELECT 1 FROM damaged_frames WHERE frame = ?", (frame,)).fetchone():
        return
    is_legible = isinstance(source, str) and source.isprintable()
    with store.writing():
        if frame in frame_ids(store, palm):
            row = frame, palm, source if is_legible else None
            store.db.execute("INSERT OR IGNORE INTO damaged_frames VALUES (?, ?, ?)", row)
            (owner,) = store.db.execute("SELECT person FROM palms WHERE id = ?", (palm,)).fetchone()
            audit.record(store, "set aside damaged image", person=owner)
