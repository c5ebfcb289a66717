"""Doors with no network: what `push` would send goes out on a stick, and the replies come back."""

import os
import tempfile
from pathlib import Path
from typing import BinaryIO, cast

from device.formats import control, stick
from device.formats.control import ControlError, Message
from device.formats.keys import parse_door_key
from device.formats.messages import Payload, RefusalError, Source, await_reply, send
from device.formats.revocations import Ledger, LedgerError
from device.formats.status import DoorStatus, parse_status
from tools.common.errors import Notice, SiteError, notice_of
from tools.fleet import gallery_versions, states, survey
from tools.fleet.gallery import Made
from tools.fleet.rounds import Outcome, turn
from tools.logs import store as logs
from tools.site.db.store import Store
from tools.site.doors import identity
from tools.site.doors.doors import Door
from tools.site.people import revocations
from tools.site.privacy import audit, copies


def write(store: Store, door: Door, folder: Path, *, overwrite: bool = False) -> Made:
    """The gallery always goes too, since the door cannot be asked what it has."""
    key, seen = parse_door_key(door.key), states.last_sighting(store, door)
    path = folder / stick.file_names(key)[0]
    with turn(store, "push"), tempfile.TemporaryFile(dir=store.folder) as gallery:
        after = seen.status.latest_gallery if seen else 0
        made = gallery_versions.issue(store, door, cast(BinaryIO, gallery), after)
        size = gallery.seek(0, os.SEEK_END)
        gallery.seek(0)
        replaces = gallery_versions.lineage(store, door)
        if overwrite and seen:  # only the one that the installer has been told of
            digests = (*replaces.digests, seen.status.latest_digest or made.digest)
            replaces = replaces.model_copy(update={"digests": digests})
        requests: list[tuple[control.Request, bytes | Payload]] = [
            (control.Revocations(), revocations.ledger(store).pack()),
            (control.Install(replaces=replaces), Payload(gallery, size)),
            (control.Export(after=logs.last_seq(store, door)), b""),
            (control.Revocations(), b""),
        ]
        with copies.exporting(store, "stick bundle", path, begins=stick.BUNDLE) as out:
            orders = stick.begin_bundle(out, identity.signing_key(store, door), key)
            for request, payload in requests:
                send(orders, request.model_dump(mode="json"), payload)
    return made


def read(store: Store, door: Door, folder: Path) -> Outcome | None:
    """None if the stick has not been to this door. Reading it twice changes nothing."""
    key = parse_door_key(door.key)
    path, outcome = folder / stick.file_names(key)[1], Outcome(door)
    if not path.is_file():
        return None
    try:
        with path.open("rb") as file:
            _take(store, outcome, stick.open_reply(file, identity.signing_key(store, door), key))
    except (ControlError, LedgerError, SiteError) as error:
        outcome.problems.append(notice_of(error, f"{path.name}: "))
    outcome.standing = states.sync_state(store, door)
    audit.record(store, "stick read", door=door.name, events=outcome.intake.new)
    return outcome


def _take(store: Store, outcome: Outcome, replies: Source) -> None:
    def keep(_: Message, page: bytes) -> None:
        outcome.intake += logs.take_in(store, outcome.door, page.splitlines())

    for subject in ("revocations", "gallery", "log"):
        try:
            await_reply(replies, keep)
        except RefusalError as refusal:
            outcome.problems.append(Notice(f"its {subject}: {refusal}"))
    reply, theirs = await_reply(replies)
    status, door = parse_status(reply), outcome.door
    if (seen := states.last_sighting(store, door)) and _progress(status) < _progress(seen.status):
        survey.adopt(store, outcome, Ledger.unpack(theirs))
        outcome.notes.append("the stick is older than what the site has heard from this door")
        return
    if seen and status.latest_gallery > seen.status.latest_gallery:
        _check_log_went_on(store, outcome, status.last_event, seen.status.last_event)
    survey.take_in(store, outcome, status, Ledger.unpack(theirs))


def _progress(status: DoorStatus) -> tuple[int, int]:
    """Every stick brings a gallery, so this rises even if the door's card has been put back."""
    return status.latest_gallery, status.last_event or 0


def _check_log_went_on(store: Store, outcome: Outcome, now: int | None, before: int | None) -> None:
    if now and before and now <= before:
        logs.rewind(store, outcome.door)
        outcome.intake.breaks.append("it has gone backwards; the next stick fetches all of it")
