"""Writing everyone to a spreadsheet that imports back as it is."""

from pathlib import Path

from tools.common.spreadsheets.write import beginning, write_csv
from tools.site.db.store import Store
from tools.site.people import people, records
from tools.site.people.roster.columns import EXPORTED
from tools.site.privacy import copies


def export(store: Store, path: Path) -> int:
    """Returns the number of people."""
    with store.reading():
        listed = [records.listing(store, person) for person in people.everyone(store)]
    for one in listed:
        one["groups"] = "; ".join(one["groups"])
    with copies.exporting(store, "people export", path, begins=beginning(EXPORTED)) as out:
        write_csv(out, EXPORTED, ([one[key] for key in EXPORTED] for one in listed))
    return len(listed)
