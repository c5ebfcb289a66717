"""What the door does for each request on its socket."""

import json
import math
from datetime import UTC, datetime
from typing import Any, BinaryIO, cast

from device.daemon.access.door import RING_UNPROVED, Door
from device.daemon.access.enrolment import Enrolment
from device.daemon.control.server import Caller
from device.daemon.state.clock import EARLIEST
from device.daemon.state.installed_gallery import InstalledGallery
from device.formats import control, events, revocations
from device.formats.control import ControlError, Reply
from device.formats.envelope import LARGEST_PART, GalleryError
from device.formats.keys import KeyTextError
from device.formats.log import LogDamagedError, LogUnavailableError
from device.formats.members import show_id
from device.formats.messages import Payload
from device.formats.revocations import Ledger, LedgerError
from device.formats.status import DoorStatus, GalleryStatus
from device.outputs.events import Signal
from device.pipeline.recipe import RECIPE
from device.version import VERSION

LATEST = datetime(2200, 1, 1, tzinfo=UTC).timestamp()  # later is a typing error
POLL_SECONDS = 0.1  # between checks that the caller of a capture is still connected
MOST_NAMED = 20  # revocations at once that each get an event: hands wait while they are written


def answer(door: Door, request: control.Request, payload: Payload, caller: Caller) -> Reply:
    """A request that changes something is answered with the status after it."""
    match request:
        case control.Capture():
            return _capture(door, request, caller)
        case control.Export():
            return _export(door, request.after)
        case control.Members():
            return _members(door)
        case control.ListHoldings():
            return _holdings(door)
        case control.Install() | control.InstallPart():
            _install(door, request, payload)
        case control.Rekey():
            _install(door, request, payload)
            _note_new_key(door, request.command)
        case control.Revocations() if payload.size:
            _revoke(door, payload.whole(revocations.LARGEST), mend=request.mend)
        case control.Pair():
            _pair(door, request)
        case control.Wait():
            with door.logged:
                if door.journal.last == request.last_event:
                    door.logged.wait(request.seconds)
        case control.Status() | control.Revocations():
            pass
        case _:
            with door.lock:
                _command(door, request)
    with door.lock:
        door.maintain()
        listed = isinstance(request, control.Revocations)
        return _status(door).to_message(), door.blocklist.ledger.pack() if listed else b""


def _status(door: Door) -> DoorStatus:
    saved, last_time, gallery = door.persistent_state.values, door.journal.last_time, None
    if installed := door.gallery_manager.current:
        gallery = GalleryStatus(
            **_gallery_summary(door, installed),
            number=installed.edition.number,
            digest=installed.edition.digest,
            made_at=installed.contents.made_at,
            fingerprint=installed.contents.fingerprint,
        )
    locked = door.schedule.reason
    return DoorStatus(
        version=VERSION,
        recipe=RECIPE,
        key=door.gallery_manager.public_key,
        site_key=saved.site_key,
        serving=door.serving,
        output=door.config.output,
        observe_only=door.config.observe_only,
        accepts_prints=door.config.accept_prints,
        lockdown=saved.lockdown,
        held_open=round(door.wiring.held_for, 1),
        unlocked_for=round(door.wiring.unlocked_for, 1),
        capturing=door.enrolment is not None,
        gallery=gallery,
        latest_gallery=saved.latest.number,
        latest_digest=saved.latest.digest,
        revoked=len(door.blocklist.ledger.barred),
        time=datetime.fromtimestamp(door.time.now(), UTC),
        time_trusted=not door.time.doubt,
        time_source=door.time.source,
        delay=round(door.refusals.wait(door.clock.monotonic()), 1),
        last_event=door.journal.last,
        last_event_at=datetime.fromtimestamp(last_time, UTC) if last_time else None,
        events_lost=saved.events_lost,
        faults=door.faults,
        alarms=sorted(door.alarms),
        schedule=None if locked == "no_schedule" else locked or "unlocked",
        locked_today=door.schedule.is_locked_today(door.local_time),
        keypad=door.keypad is not None,
        door_open=None if door.config.pins.door_contact is None else door.wiring.door_open,
    )


def _gallery_summary(door: Door, installed: InstalledGallery) -> dict[str, Any]:
    people, palms = len(installed.contents.members), len(installed.gallery)
    saved = not door.gallery_manager.failure
    return {"model": installed.model, "people": people, "palms": palms, "saved": saved}


def _revoke(door: Door, packed: bytes, *, mend: bool = False) -> None:
    try:
        news = Ledger.unpack(packed)
        with door.lock:
            before = door.blocklist.ledger.barred
            door.blocklist.merge(news, mend=mend)
            after = door.blocklist.ledger.barred
            for revoked, people in ((True, after - before), (False, before - after)):
                if len(people) > MOST_NAMED:
                    count = len(people)
                    door.record(events.RevocationChanged(person=None, revoked=revoked, count=count))
                    continue
                for person in sorted(people):
                    door.record(events.RevocationChanged(person=show_id(person), revoked=revoked))
    except LedgerError as error:
        raise ControlError(str(error)) from error


def _members(door: Door) -> Reply:
    installed = door.gallery_manager.current
    members = installed.contents.members if installed else {}
    listed = {
        id: terms.model_dump(mode="json", exclude_defaults=True) for id, terms in members.items()
    }
    return {}, json.dumps(listed).encode()


def _holdings(door: Door) -> Reply:
    try:
        return {}, door.gallery_manager.holdings().model_dump_json().encode()
    except GalleryError as error:
        raise ControlError(str(error)) from error


def _install(
    door: Door, request: control.Install | control.InstallPart | control.Rekey, file: Payload
) -> None:
    """The slow part runs outside the door's lock, so hands are read meanwhile."""
    manager, latest = door.gallery_manager, door.persistent_state.values.latest
    try:
        match request:
            case control.Install(replaces=replaces) if replaces and not replaces.includes(latest):
                raise GalleryError(
                    f"the door has gallery {latest.number}, which the site did not know of "
                    "when it made this one"
                )
            case control.Install():
                installed = manager.install(cast(BinaryIO, file), file.size)
            case control.Rekey():
                installed = manager.install(cast(BinaryIO, file), file.size, request.site_key)
            case control.InstallPart():
                installed = manager.install_part(file.whole(LARGEST_PART))
    except (GalleryError, KeyTextError) as error:
        door.record(events.GalleryRefused(cause=type(error).__name__, detail=str(error)))
        raise ControlError(str(error)) from error
    with door.lock:
        door.check_time()
        summary = _gallery_summary(door, installed)
        door.record(events.GalleryInstalled(gallery=installed.edition.number, **summary))
    if installed.contents.revocations:
        _revoke(door, installed.contents.revocations)


def _pair(door: Door, request: control.Pair) -> None:
    try:
        if door.gallery_manager.pair(request.site_key, replace=request.replace):
            _note_new_key(door, request.command)
    except (GalleryError, KeyTextError) as error:
        raise ControlError(str(error)) from error


def _note_new_key(door: Door, command: str) -> None:
    with door.lock:
        keys = {"command": command, "site_key": door.persistent_state.values.site_key}
        door.record(events.Command.model_validate(keys))
        if door.holding:  # the former key ordered it
            door.wiring.end_hold()


def _capture(door: Door, request: control.Capture, caller: Caller) -> Reply:
    with door.lock:
        if door.enrolment or door.camera_failure:
            raise ControlError(door.camera_failure or "another capture is under way")
        if door.ring_unproved:
            raise ControlError(RING_UNPROVED)
        enrolment = door.enrolment = Enrolment(request.count)
    try:
        door.record(events.Command(**request.model_dump(mode="json")))
        caller.tell({"taken": 0}, b"")
        for _ in range(math.ceil(request.seconds / POLL_SECONDS)):
            complete = enrolment.complete.wait(POLL_SECONDS)
            while not enrolment.progress.empty():
                caller.tell(enrolment.progress.get(), b"")
            if complete or caller.gone():
                break
    finally:
        door.enrolment = None
    images = list(enrolment.images)
    door.record(events.Captured(images=len(images)))
    advice = list(dict.fromkeys(enrolment.advice))
    sizes = [len(image) for image in images]
    return {"sizes": sizes, "advice": advice, "cropped": door.cropped}, b"".join(images)


def _export(door: Door, after: int) -> Reply:
    try:
        with door.lock:
            lines = door.journal.read(after, control.EXPORT_PAGE)
    except (LogDamagedError, LogUnavailableError) as error:
        raise ControlError(f"the log cannot be read: {error}") from error
    return {}, b"".join(line + b"\n" for line in lines)


def _command(door: Door, request: control.Request) -> None:
    door.maintain()
    if obstacle := _obstacle(door, request):
        raise ControlError(obstacle)
    door.record(events.Command(**request.model_dump(mode="json")))
    match request:
        case control.Unlock():
            if not door.wiring.unlock():
                raise ControlError("the housing is open")
            door.wiring.show(Signal.GRANTED)
        case control.HoldOpen(seconds=0):
            door.wiring.end_hold()
        case control.HoldOpen():
            if not door.wiring.hold(request.seconds):
                raise ControlError("the housing is open")
            door.holding = True
        case control.Lockdown():
            if request.on:
                door.wiring.lock()
            door.persistent_state.update(lockdown=request.on)
        case control.LockToday(on=True):
            door.wiring.lock()
            door.schedule.lock_today(door.local_time)
        case control.LockToday():
            door.schedule.resume()
        case control.ClearAlarms():
            door.clear_alarms()
        case control.PairKeypad() if door.keypad:
            door.keypad.pair(request.seconds)
        case control.PairPanel() if door.panel:
            door.panel.pair(request.seconds)
        case control.SetTime():
            door.time.correct(request.to.timestamp())


def _obstacle(door: Door, request: control.Request) -> str | None:
    match request:
        case control.HoldOpen(seconds=0):
            return None
        case control.Unlock() | control.HoldOpen() if door.config.observe_only:
            return "this door only observes"
        case control.Unlock() | control.HoldOpen() | control.LockToday() if door.panel:
            return "the access panel works this lock"
        case control.Unlock() | control.HoldOpen() if door.state.lock_reason:
            return f"the door stays locked: {door.state.lock_reason}"
        case control.ClearAlarms() if door.wiring.tampered:
            return "the housing is still open"
        case control.PairPanel() if not door.panel:
            return 'pairing needs output = "osdp", and observe_only off'
        case control.PairKeypad() if not door.keypad:
            return "this door has no keypad: its config needs keypad.port"
        case control.SetTime() if not EARLIEST <= request.to.timestamp() < LATEST:
            return f"{request.to} cannot be the time"
    return None
