"""Doors with no network: what `push` would send goes out on a stick, and the replies come back."""

import os
import struct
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

# What a reply brings back from its bundle: which copy of the site wrote it, and with which gallery.
LABEL = struct.Struct("<8sQ")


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
            label = LABEL.pack(store.mark(), made.number)
            orders = stick.begin_bundle(out, identity.signing_key(store, door), key, label)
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
            _take(store, outcome, *stick.open_reply(file, identity.signing_key(store, door), key))
    except (ControlError, LedgerError, SiteError) as error:
        outcome.problems.append(notice_of(error, f"{path.name}: "))
    outcome.standing = states.sync_state(store, door)
    audit.record(store, "stick read", door=door.name, events=outcome.intake.new)
    return outcome


def _take(store: Store, outcome: Outcome, replies: Source, salt: bytes) -> None:
    def keep(_: Message, page: bytes) -> None:
        outcome.intake += logs.take_in(store, outcome.door, page.splitlines())

    for subject in ("revocations", "gallery", "log"):
        try:
            await_reply(replies, keep)
        except RefusalError as refusal:
            outcome.problems.append(Notice(f"its {subject}: {refusal}"))
    reply, theirs = await_reply(replies)
    _weigh(store, outcome, parse_status(reply), Ledger.unpack(theirs), *LABEL.unpack_from(salt))


def _weigh(
    store: Store, outcome: Outcome, status: DoorStatus, theirs: Ledger, mark: bytes, asked: int
) -> None:
    """Only the answer to a new bundle of this copy's confirms anything. Any may raise a doubt."""
    seen, own = states.last_sighting(store, outcome.door), mark == store.mark()
    if not seen:
        survey.take_in(store, outcome, status, theirs, asked=asked * own, first_hand=own)
        return
    is_new, unchanged = own and asked > seen.asked, theirs == seen.revocations
    dated = bool(status.time_source and seen.status.time_source)
    earlier, later = status.time < seen.status.time, status.time > seen.status.time
    progress, before = states.progress(status), states.progress(seen.status)
    if progress < before and dated and not later:
        outcome.notes.append("the stick is older than what the site has heard from this door")
    elif progress < before and not (dated or is_new):
        outcome.notes.append(
            "the stick is older than what the site has heard from this door, or the door's card "
            "has been put back"
        )
        if not unchanged:
            states.doubt(store, outcome.door)
    else:
        if status.latest_gallery > seen.status.latest_gallery:
            _check_log_went_on(store, outcome, status.last_event, seen.status.last_event)
        sure = (is_new and not (dated and earlier)) or (seen.first_hand and unchanged)
        asked = asked if is_new else seen.asked
        survey.take_in(store, outcome, status, theirs, asked=asked, first_hand=sure)
        return
    survey.adopt(store, outcome, theirs)


def _check_log_went_on(store: Store, outcome: Outcome, now: int | None, before: int | None) -> None:
    if now and before and now <= before:
        logs.rewind(store, outcome.door)
        outcome.intake.breaks.append("it has gone backwards; the next stick fetches all of it")
