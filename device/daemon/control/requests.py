"""What the door does for each request on its socket."""

import json
import math
from datetime import UTC, datetime
from typing import BinaryIO, cast

from device.daemon.access.door import Door
from device.daemon.access.enrolment import Enrolment
from device.daemon.access.refusals import Refusals
from device.daemon.control.server import Caller
from device.daemon.control.status import status
from device.daemon.state.clock import EARLIEST
from device.formats import control, revocations
from device.formats.control import ControlError, Reply
from device.formats.envelope import GalleryError
from device.formats.keys import KeyTextError
from device.formats.log import LogDamagedError, LogUnavailableError
from device.formats.members import show_id
from device.formats.messages import Payload
from device.formats.revocations import Ledger, LedgerError
from device.outputs.events import Signal

LATEST = datetime(2200, 1, 1, tzinfo=UTC).timestamp()  # later is a typing error
POLL_SECONDS = 0.1  # seconds between looks at whether whoever asked for a capture is still there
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
        case control.Install():
            _install(door, payload, replaces=request.replaces)
        case control.Rekey():
            _rekey(door, request, payload)
        case control.Revocations() if payload.size:
            _revoke(door, payload.whole(revocations.LARGEST), mend=request.mend)
        case control.Pair():
            _pair(door, request)
        case control.Status() | control.Revocations():
            pass
        case _:
            with door.lock:
                _command(door, request)
    with door.lock:
        door.tend()
        listed = isinstance(request, control.Revocations)
        return status(door), door.blocklist.ledger.pack() if listed else b""


def _revoke(door: Door, packed: bytes, *, mend: bool = False) -> None:
    try:
        news = Ledger.unpack(packed)
        with door.lock:
            before = door.blocklist.ledger.barred
            door.blocklist.merge(news, mend=mend)
            after = door.blocklist.ledger.barred
            for revoked, people in ((True, after - before), (False, before - after)):
                if len(people) > MOST_NAMED:
                    door.record("revocation", person=None, revoked=revoked, count=len(people))
                    continue
                for person in sorted(people):
                    door.record("revocation", person=show_id(person), revoked=revoked)
    except LedgerError as error:
        raise ControlError(str(error)) from error


def _members(door: Door) -> Reply:
    installed = door.gallery_manager.current
    members = installed.contents.members if installed else {}
    listed = {id: terms.model_dump(mode="json") for id, terms in members.items()}
    return {}, json.dumps(listed).encode()


def _install(
    door: Door,
    file: Payload,
    *,
    replaces: control.Lineage | None = None,
    site_key: str | None = None,
) -> None:
    """The slow part runs outside the door's lock, so hands are read meanwhile."""
    try:
        if replaces and not replaces.includes(latest := door.memory.facts.latest):
            raise GalleryError(
                f"the door has gallery {latest.number}, which the site did not know of "
                "when it made this one"
            )
        installed = door.gallery_manager.install(cast(BinaryIO, file), file.size, site_key)
    except (GalleryError, KeyTextError) as error:
        door.record("gallery_refused", cause=type(error).__name__, detail=str(error))
        raise ControlError(str(error)) from error
    with door.lock:
        door.check_time()
        door.record(
            "gallery",
            gallery=installed.edition.number,
            model=installed.model,
            people=len(installed.contents.members),
            palms=len(installed.gallery),
            saved=not door.gallery_manager.failure,
        )
    if installed.contents.revocations:
        _revoke(door, installed.contents.revocations)


def _rekey(door: Door, request: control.Rekey, file: Payload) -> None:
    _install(door, file, site_key=request.site_key)
    _note_new_key(door, request.command)


def _pair(door: Door, request: control.Pair) -> None:
    try:
        if door.gallery_manager.pair(request.site_key, replace=request.replace):
            _note_new_key(door, request.command)
    except (GalleryError, KeyTextError) as error:
        raise ControlError(str(error)) from error


def _note_new_key(door: Door, command: str) -> None:
    with door.lock:
        door.record("command", command=command, site_key=door.memory.facts.site_key)
        if door.holding:  # on the word of the former key
            door.wiring.lock()


def _capture(door: Door, request: control.Capture, caller: Caller) -> Reply:
    with door.lock:
        if door.enrolment or door.camera_failure:
            raise ControlError(door.camera_failure or "another capture is under way")
        enrolment = door.enrolment = Enrolment(request.count)
    try:
        door.record("command", **request.model_dump(mode="json"))
        caller.tell({"taken": 0}, b"")
        for _ in range(math.ceil(request.seconds / POLL_SECONDS)):
            complete = enrolment.complete.wait(POLL_SECONDS)
            while not enrolment.news.empty():
                caller.tell(enrolment.news.get(), b"")
            if complete or caller.gone():
                break
    finally:
        door.enrolment = None
    images = list(enrolment.images)
    door.record("captured", images=len(images))
    advice = list(dict.fromkeys(why.value for why in enrolment.unusable))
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
    door.tend()
    if obstacle := _obstacle(door, request):
        raise ControlError(obstacle)
    door.record("command", **request.model_dump(mode="json"))
    match request:
        case control.Unlock():
            if not door.wiring.unlock():
                raise ControlError("the housing is open")
            door.wiring.show(Signal.GRANTED)
        case control.HoldOpen(seconds=0):
            door.wiring.lock()
        case control.HoldOpen():
            if not door.wiring.hold(request.seconds):
                raise ControlError("the housing is open")
            door.holding = True
        case control.Lockdown():
            if request.on:
                door.wiring.lock()
            door.memory.update(lockdown=request.on)
        case control.ClearAlarms():
            door.refusals = Refusals((), 0)
            door.memory.update(tampered=False, refusal_ages=())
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
        case control.Unlock() | control.HoldOpen() if door.panel:
            return "the access panel works this lock"
        case control.Unlock() | control.HoldOpen() if door.barred:
            return f"the door stays locked: {door.barred}"
        case control.ClearAlarms() if door.wiring.tampered:
            return "the housing is still open"
        case control.PairPanel() if not door.panel:
            return 'pairing needs output = "osdp", and observe_only off'
        case control.SetTime() if not EARLIEST <= request.to.timestamp() < LATEST:
            return f"{request.to} cannot be the time"
    return None
