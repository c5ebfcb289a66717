"""What a site has recorded: its audit trail, and all that it holds about one person."""

import io
import json
from collections.abc import Iterable
from datetime import datetime
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from tools.common.names import parse_id, show_id
from tools.logs import store as logs
from tools.services.actor import Actor
from tools.site.db.store import Store
from tools.site.people import admission, people, records
from tools.site.people.people import Person
from tools.site.privacy import audit, copies, merged

FORMAT = 1
KIND = "personal data export"
README = """\
This is what a Palmgate site holds about one person.

person.json   Their record, the doors that admit their groups, and a list of their images.
images/       The photographs of their palms. The templates that doors compare are computed from
              these, and hold nothing else.
events.jsonl  What doors logged about them, as far as the site has fetched it: one event a line,
              with its time in seconds since 1970 (UTC).
audit.jsonl   What administrators did to their record: one action a line.
"""


def export_subject(actor: Actor, person: Person, path: Path) -> tuple[int, int]:
    """Returns the numbers of images and events."""
    with copies.exporting(actor.store, KIND, path, begins=None, person=person.id) as out:
        return _write(actor.store, person, out)


def download_subject(actor: Actor, person: Person) -> bytes:
    """The same archive, for a front end to hand over."""
    _write(actor.store, person, out := io.BytesIO())
    copies.record_download(actor.store, KIND, person.id)
    return out.getvalue()


def _write(store: Store, person: Person, out: BinaryIO) -> tuple[int, int]:
    select = """SELECT number, frames.id, source, added_at, png
        FROM palms JOIN frames ON palm = palms.id WHERE person = ? ORDER BY number, frames.id"""
    with ZipFile(out, "w", ZIP_DEFLATED) as archive, store.reading():
        images = []
        for palm, frame, source, added_at, png in store.db.execute(select, (person.id,)):
            archive.writestr(name := f"images/palm-{palm}-{frame}.png", png)
            images.append({"file": name, "palm": palm, "source": source, "added_at": added_at})
        listed = records.listing(person, records.of_person(store, person))
        record = {"format": FORMAT, **listed, "images": images}
        record["doors"] = list(admission.doors_of(store, person.id).values())
        ids = merged.every_id(store, person.id)
        events = sorted(
            (e for id in ids for e in logs.of_person(store, id)), key=itemgetter("time")
        )
        archive.writestr("README.txt", README)
        archive.writestr("person.json", json.dumps(record, indent=2, ensure_ascii=False))
        archive.writestr("events.jsonl", _lines(events))
        archive.writestr("audit.jsonl", _lines(audit.entries(store, person=person.id)))
    return len(images), len(events)


def audit_trail(
    actor: Actor, who: str | None, door: str | None, since: datetime | None
) -> list[dict[str, Any]]:
    """Oldest first, with names. `who` may be the id of someone who was erased."""
    store, person = actor.store, None
    if who is not None and (person := parse_id(who)) is None:
        person = people.find(store, who).id
    names = {show_id(one.id): one.name for one in people.everyone(store)} | merged.names(store)
    entries = audit.entries(store, person=person, door=door, since=since)
    return [entry | {"name": names.get(entry["person"])} for entry in entries]


def _lines(objects: Iterable[object]) -> str:
    return "".join(f"{json.dumps(one)}\n" for one in objects)
