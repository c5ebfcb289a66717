"""Sites of any size for the benchmarks. Each is built once for a recipe, and kept in build/sites.

Every palm is distinct, and has five crops with their real templates. They are written straight into
the store, and then `train` searches for two of each palm's images, where `enroll` would have
searched for all five. 10,000 take eight minutes and 1.1 GB.
"""

import shutil
import time
from contextlib import suppress

from device.models.load import load_extractor
from device.pipeline.recipe import RECIPE
from device.pipeline.retry import RetryError
from tests.campaigns.benchmarks import distractors
from tests.support.rig import ROOT
from tools.common.progress import Feedback
from tools.site.db.store import DATABASE, Store
from tools.site.doors import identity
from tools.site.palms import frames, summaries, templates
from tools.site.palms.model import save_model
from tools.site.palms.training import train
from tools.site.people import people
from tools.site.privacy import audit

KEPT = ROOT / "build" / "sites"
LARGE = 10_000


def name_of(number):
    """The first 400 have Tongji's real palms, in its order."""
    return f"Member {number}"


def add_person(store, name, crops):
    """Images that would get a retry are left out. Returns whether any was left."""
    usable = []
    for crop in crops:
        with suppress(RetryError):
            usable.append((crop, load_extractor().extract(crop, cropped=True).template))
    if not usable:
        return False
    with store.writing():
        person = people.insert(store, name).id
        palm = frames.add_palm(store, person, 1)
        for number, (crop, template) in enumerate(usable):
            frame = frames.add_frame(store, palm, frames.Frame(crop, True, f"{number}.png"))
            templates.save(store, frame, template)
        summaries.make(store, palm)
        audit.record(store, "enroll", person=person, images=len(usable))
    return True


def copy_palm(db, palm, person):
    """Give someone a copy of a palm with its caches, in a site of this format or the release's."""

    def copy(table, key, id, /, **changes):
        rows = db.execute(f"SELECT * FROM {table} WHERE {key} = ?", (id,))
        row = dict(zip((column[0] for column in rows.description), rows.fetchone(), strict=True))
        insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})"
        return db.execute(insert, list((row | changes).values())).lastrowid

    new = copy("palms", "id", palm, id=None, person=person)
    for (old,) in db.execute(
        "SELECT id FROM frames WHERE palm = ? ORDER BY id", (palm,)
    ).fetchall():
        copy(
            "templates", "frame", old, frame=(frame := copy("frames", "id", old, id=None, palm=new))
        )
    copy("summaries", "palm", palm, palm=new, newest=frame)


def build(store, data, palms):
    """It goes on from where an interrupted one stopped."""
    identity.set_time_zone(store, "UTC")
    names = {person.name for person in people.everyone(store)}
    for number, (_, folder, view) in enumerate(distractors.views(data)):
        if len(names) == palms:
            break
        if (name := name_of(number)) in names:
            continue
        if add_person(store, name, distractors.crops(folder.enrolled, view)):
            names.add(name)
    began = time.monotonic()
    train(store, Feedback())
    save_model(store, None)
    print(f"A `train` that has to search for every palm took {time.monotonic() - began:.0f} s.")


def copy_to(folder, data, palms=LARGE):
    """Make `folder` a site with so many people of one palm each, and no doors."""
    if not (kept := KEPT / f"{palms}-palms-recipe-{RECIPE}").exists():
        print(f"Building a site of {palms:,} palms, once, in {kept}", flush=True)
        with Store(unfinished := kept.with_suffix(".new"), create=True) as store:
            store.db.execute("PRAGMA synchronous = OFF")
            build(store, data, palms)
        unfinished.rename(kept)
    folder.mkdir(mode=0o700)
    shutil.copy(kept / DATABASE, folder)
    return folder
