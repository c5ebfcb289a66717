"""What the routes about people share."""

from typing import Annotated, Literal

from fastapi import Path, UploadFile
from pydantic import BaseModel, Field
from starlette.responses import Response

from tools.common.names import name_some, show_id
from tools.common.uploads import Upload
from tools.services import people
from tools.services.access import Delivery
from tools.services.console import edits
from tools.services.people import Person, Profile
from tools.web.core.problems import Message, worded
from tools.web.core.visit import Visit

ID = r"^[Pp]-[0-9A-Fa-f]{10}$"
PersonId = Annotated[str, Path(pattern=ID, examples=["P-3F9A1C2B7D"])]
WHEN = 'A day, or "YYYY-MM-DD HH:MM", at the site.'


class Named(BaseModel):
    id: str
    name: str
    staff_number: str | None
    revoked: bool

    @classmethod
    def of(cls, one: Person) -> "Named":
        id = show_id(one.id)
        return cls(id=id, name=one.name, staff_number=one.staff_number, revoked=one.revoked)


class ImageOut(BaseModel):
    id: int
    source: str
    added_at: str
    damaged: bool


class PalmOut(BaseModel):
    number: int
    images: list[ImageOut]


class PersonOut(BaseModel):
    id: str
    name: str
    status: Literal["active", "expired", "revoked"]
    staff_number: str | None
    card: int | None
    groups: list[str]
    first_day: str | None
    last_day: str | None
    hours: str
    consent: str | None = Field(description="The day on which they agreed to enrol their palms.")
    unlock_seconds: int | None
    has_pin: bool
    visitor: bool
    enrolled_at: str = Field(description="When they were added, with a palm or without.")
    revoked_at: str | None
    doors: list[str] = Field(description="Those that admit them.")
    palms: list[PalmOut]
    version: str

    @classmethod
    def of(cls, profile: Profile) -> "PersonOut":
        palms = [
            PalmOut.model_validate(
                {"number": one.number, "images": one.frames}, from_attributes=True
            )
            for one in profile.palms
        ]
        return cls(**profile.listing, palms=palms, version=edits.version_of(profile.editable))


class Reach(BaseModel):
    """How far a revocation or an erasure has got. The other doors get it when they answer."""

    in_force_at: list[str]
    may_admit_at: list[str]
    may_hold_palms_at: list[str] = Field(description="After an erasure.")
    warnings: list[str]

    @classmethod
    def of(cls, delivery: Delivery, *, erased: bool = False) -> "Reach":
        in_force, by_door = delivery.in_force_at, delivery.by_door
        holding = [
            door for door, at in by_door.items() if any(e.holds_templates for e in at.values())
        ]
        remarks = [
            f"{one.door.name}: {worded(remark).text}"
            for one in delivery.outcomes
            for remark in one.remarks
            if not one.offline
        ]
        return cls(
            in_force_at=[door.name for door in in_force],
            may_admit_at=[door.name for door in by_door if door not in in_force],
            may_hold_palms_at=[door.name for door in holding] if erased else [],
            warnings=delivery.panel_warnings + remarks,
        )

    @property
    def messages(self) -> list[Message]:
        later = "A door on the network gets it once it answers. One without needs a USB stick."
        said = []
        if self.may_admit_at:
            said.append(
                Message("danger", f"Not yet in force at {name_some(self.may_admit_at)}.", later)
            )
        if holding := [door for door in self.may_hold_palms_at if door not in self.may_admit_at]:
            said.append(
                Message("warn", f"Their palms may still be at {name_some(holding)}.", later)
            )
        return said + [Message("warn", text) for text in self.warnings]


def profile_of(visit: Visit, person_id: str) -> Profile:
    return people.profile(visit.actor, people.find(visit.actor, person_id))


def upload_of(file: UploadFile) -> Upload:
    return Upload((file.filename or "the file")[-200:], file.file.read())


def download(data: bytes, name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(data, media_type=media_type, headers=headers)
