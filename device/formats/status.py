"""A door's status, as the door reports it and as a site stores it.

Unknown keys are ignored. The fields with defaults are those that older sites did not store.
"""

import json
from datetime import datetime
from functools import partial

from pydantic import AwareDatetime, BaseModel, NonNegativeInt, ValidationError

from device.formats.control import ControlError, Message
from device.formats.envelope import Edition
from device.formats.record import explain

show_time = partial(datetime.isoformat, timespec="seconds")


class GalleryStatus(BaseModel, frozen=True):
    number: NonNegativeInt
    digest: str
    made_at: AwareDatetime
    people: NonNegativeInt
    palms: int | None = None
    model: str | None = None
    fingerprint: str
    saved: bool


class DoorStatus(BaseModel, frozen=True):
    version: str
    recipe: int
    key: str
    site_key: str | None = None
    serving: bool
    output: str
    observe_only: bool
    accepts_prints: bool | None = None  # None from 0.2.0, which cannot tell them from hands
    lockdown: bool
    held_open: float
    unlocked_for: float | None = None  # seconds that are left of an unlock for one person
    capturing: bool | None = None
    gallery: GalleryStatus | None
    latest_gallery: NonNegativeInt
    latest_digest: str
    revoked: int | None = None
    time: AwareDatetime
    time_trusted: bool | None = None
    time_source: str | None
    delay: float | None = None
    last_event: NonNegativeInt | None
    last_event_at: AwareDatetime | None
    events_lost: int | None = None
    faults: dict[str, str]
    alarms: list[str]
    schedule: str | None = None  # "unlocked", or why the door's schedule leaves it locked
    locked_today: bool | None = None
    keypad: bool | None = None  # whether one is configured
    door_open: bool | None = None  # None without a door contact

    @property
    def latest(self) -> Edition:
        return Edition(self.latest_gallery, self.latest_digest)

    def to_message(self) -> Message:
        return dict(json.loads(json.dumps(self.model_dump(), default=show_time)))


def parse_status(reply: Message) -> DoorStatus:
    try:
        return DoorStatus.model_validate(reply)
    except ValidationError as error:
        raise ControlError(f"its status cannot be read: {explain(error)}") from error
