"""Checking all that a site stores, and removing what is damaged."""

from dataclasses import dataclass, field, replace

from tools.common.errors import Remedy
from tools.logs import damage as log_damage
from tools.services.actor import Actor
from tools.site.db import salvage
from tools.site.palms import cached, checksums, frames
from tools.site.palms.frames import DamagedFrame
from tools.site.people.newcomers import Newcomers
from tools.site.privacy import audit, backup


@dataclass(frozen=True)
class Findings:
    frames: int = 0  # that were read
    damaged_frames: list[DamagedFrame] = field(default_factory=list)  # which are set aside
    damaged_caches: int = 0  # templates and summaries, which are made again
    damaged_events: list[int] = field(default_factory=list)  # their rows
    broken_tables: list[str] = field(default_factory=list)  # those with pages that cannot be read

    @property
    def faults(self) -> list[str]:
        """A sentence for each piece of damage. There are none if the site is sound."""
        found = [f"{frame}." for frame in self.damaged_frames]
        if self.damaged_caches:
            found.append(f"Damaged caches, which are rebuilt: {self.damaged_caches}.")
        if self.damaged_events:
            found.append(f"Damaged events: {len(self.damaged_events)}.")
        if self.broken_tables:
            found.append(f"The site's file has broken pages in: {', '.join(self.broken_tables)}.")
        return found

    @property
    def remedy(self) -> Remedy | None:
        """None if nothing is left to do."""
        if salvage.vital(self.broken_tables):
            return Remedy.RESTORE
        is_left = self.damaged_frames or self.damaged_events or self.broken_tables
        return Remedy.REPAIR if is_left else None


def inspect(actor: Actor) -> Findings:
    """Read everything. Damaged frames are set aside, and damaged caches dropped."""
    store, broken = actor.store, salvage.broken_tables(actor.store)
    if salvage.vital(broken):
        return Findings(broken_tables=broken)
    read, caches, aside = 0, 0, {frame.id for frame in frames.damaged(store)}
    palms = [palm for (palm,) in store.db.execute("SELECT id FROM palms")]
    for palm in actor.feedback.track(palms, "Checking images"):
        with salvage.despite_corruption():
            own = frames.frame_ids(store, palm)
            for frame in own:
                if frames.load_frame(store, palm, frame) and frame in aside:
                    frames.take_back(store, frame)  # the fault was in reading it
            read += len(own)
            caches += checksums.drop_damaged(store, palm, own)
    return Findings(read, frames.damaged(store), caches, log_damage.damaged_rows(store), broken)


def check(actor: Actor) -> Findings:
    """Inspect the site, make every cache that it lacks, and name any likely second records."""
    findings = inspect(actor)
    if not findings.broken_tables:
        _fill_caches(actor)
        for one, other in Newcomers(actor.store).suspected_duplicates():
            actor.feedback.note(
                f"{one} may be a second record of {other.with_number}", Remedy.MERGE
            )
    return findings


def repair(actor: Actor) -> Findings:
    """Delete what is damaged, and return it. A palm goes with its last frame.

    Raises DamagedError, and changes nothing, if the records of people or doors are damaged.
    """
    store = actor.store
    findings = left = inspect(actor)
    held = log_damage.keys(store) if findings.damaged_events or findings.broken_tables else set()
    if findings.broken_tables:
        with backup.snapshot_file(store.folder) as scratch:
            salvage.rewrite(store, findings.broken_tables, scratch)
        left = inspect(actor)
    with store.writing():
        for frame in left.damaged_frames:
            frames.remove_frame(store, frame.id)
            audit.record(store, "remove damaged image", person=frame.owner.id, palm=frame.number)
        store.db.execute("DELETE FROM palms WHERE id NOT IN (SELECT palm FROM frames)")
        events = log_damage.remove(store, left.damaged_events, held)
        if findings.remedy:
            audit.record(store, "repair", tables=findings.broken_tables, events=events)
    if events:
        gone = f"Events deleted: {events}. The next sync fetches those that the doors still have."
        actor.feedback.note(gone)
    _fill_caches(actor)
    return replace(findings, damaged_frames=left.damaged_frames)


def _fill_caches(actor: Actor) -> None:
    from tools.site.palms import summaries, templates  # a backup need not load the recogniser
    from tools.site.palms.model import load_model

    store = actor.store
    load_model(store, actor.feedback)
    for palm, state in actor.feedback.track(list(cached.states(store).items()), "Preparing"):
        templates.of_palm(store, palm)
        summaries.load(store, palm, state, actor.feedback)
