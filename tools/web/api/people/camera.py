"""What a camera's frame shows, and whose hand it is. No frame is kept."""

from base64 import b64encode
from typing import Annotated, Literal

from fastapi import Form, UploadFile
from pydantic import Base64Bytes, BaseModel, Field

from tools.web import may
from tools.web.api.people.shapes import Named, upload_of
from tools.web.core.problems import sentence
from tools.web.core.routing import LARGEST_UPLOAD, api_router

router = api_router("Palms")
LARGEST_FRAME = 8 << 20  # bytes
KEPT = "The `pose` of each frame that has been kept so far, for this hand."


class Look(BaseModel):
    usable: bool = Field(description="Whether an enrolment would take this frame.")
    keep: bool = Field(description="It is usable, not poor, and in a pose that is not kept yet.")
    advice: str | None
    outline: list[list[float]] | None = Field(
        description="The palm's corners: x and y, as shares of the frame's width and height."
    )
    side: str | None
    grade: str | None = Field(description="Of its detail: good, fair or poor.")
    pose: str | None = Field(description="To send back in `kept`, if the frame is kept.")


class TryOut(BaseModel):
    decision: Literal["match", "revoked", "no_match", "retry"]
    person: Named | None
    advice: str | None
    score: float | None = Field(description="Of the closest palm.")
    threshold: float | None
    reasons: list[str]
    crop: str | None = Field(description="What was compared of the image: a PNG, in base64.")


@router.post("/palms/look", max_body_size=LARGEST_FRAME)
def look(
    visit: may.ChangePeople,
    image: UploadFile,
    kept: Annotated[list[Base64Bytes] | None, Form(max_length=10, description=KEPT)] = None,
) -> Look:
    """Advice for someone in front of a camera. Never mirror the frame."""
    from tools.services.palms import camera

    view, pose, keep = camera.look(visit.actor, upload_of(image), kept or [])
    return Look(
        usable=view.usable,
        keep=keep,
        advice=view.advice and sentence(view.advice),
        outline=[list(corner) for corner in view.outline] if view.outline else None,
        side=view.side,
        grade=view.grade,
        pose=b64encode(pose).decode() if pose else None,
    )


@router.post("/palms/try", max_body_size=LARGEST_UPLOAD)
def try_hand(visit: may.ChangePeople, image: UploadFile) -> TryOut:
    """Whose palm an image shows, and why. Unlike a door, it cannot tell a print from a hand."""
    from tools.services.palms import camera

    tried = camera.try_hand(visit.actor, upload_of(image), visit.console.search)
    return TryOut(
        decision=tried.decision,
        person=Named.of(tried.person) if tried.person else None,
        advice=tried.advice and sentence(tried.advice),
        score=tried.score,
        threshold=tried.threshold,
        reasons=tried.reasons,
        crop=b64encode(tried.crop).decode() if tried.crop else None,
    )
