"""Showing the stored images of a person's palms."""

import io

from PIL import Image

from tools.common.errors import NotFoundError, Remedy
from tools.common.roles import Permit
from tools.services.actor import Actor
from tools.site.palms import frames
from tools.site.people.people import Person
from tools.site.privacy import audit


def note_viewing(actor: Actor, person: Person) -> None:
    """Record in the audit trail that their images were looked at, unless it has just been."""
    actor.demand(Permit.SEE_IMAGES)
    with (store := actor.store).writing():
        if not audit.has_just_recorded(store, "view images", person.id):
            audit.record(store, "view images", person=person.id)


def png(actor: Actor, person: Person, image: int) -> bytes:
    palms = frames.palms_of(actor.store, person.id)
    if not (palm := next((p for p in palms if any(f.id == image for f in p.frames)), None)):
        raise NotFoundError(f"{person} has no such image")
    note_viewing(actor, person)
    if not (frame := frames.load_frame(actor.store, palm.id, image)):
        raise NotFoundError("that image is damaged", Remedy.REPAIR)
    Image.fromarray(frame.pixels).save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()
