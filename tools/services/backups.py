"""Backing a site up, and restoring it."""

from pathlib import Path

from tools.common.errors import DamagedError
from tools.common.progress import Feedback
from tools.services import checking
from tools.services.actor import Actor
from tools.services.console import accounts
from tools.site.db.store import Store
from tools.site.doors.doors import every_door
from tools.site.people import people
from tools.site.privacy import audit, backup, copies
from tools.site.privacy.backup import refuse_site as refuse_site


def back_up(actor: Actor, place: Path, passphrase: str) -> Path:
    """Returns the file that was written. In a folder, it gets a dated name.

    A damaged site is not backed up: the earlier file may hold the only good copy of what is lost.
    """
    passphrase = backup.clean_passphrase(passphrase)
    if (findings := checking.inspect(actor)).faults:
        for fault in findings.faults:
            actor.feedback.note(fault)
        again = "" if findings.remedy else ". It is mended now, so back it up again"
        raise DamagedError(f"the site was damaged, so nothing was written{again}", findings.remedy)
    path = place / backup.dated_name() if place.is_dir() else place
    backup.back_up(actor.store, path, passphrase)
    return path


def restore(file: Path, folder: Path, operator: str, passphrase: str) -> tuple[int, int]:
    """Make a new site from a backup. Returns its numbers of people and doors."""
    backup.restore(file, folder, passphrase)
    with Store(folder, actor=operator) as store, store.writing():
        store.renew_mark()  # the folder may have held the site before
        backup.drop_snapshots(store)
        accounts.end_links(Actor(store, Feedback()))  # they may have been used since
        copies.remember(store, "backup", file)
        audit.record(store, "restore")
        return len(people.everyone(store)), len(every_door(store))
