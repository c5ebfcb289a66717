"""Writing a site's events to a file. Without `named` it holds no name, of a person or a door."""

from pathlib import Path

from tools.common.spreadsheets.write import beginning, write_csv
from tools.logs import search
from tools.logs.heading import BEGINS, Heading
from tools.logs.rows import HEADER, row
from tools.logs.search import Choice
from tools.logs.source import Source, of_site
from tools.site.db.store import Store
from tools.site.privacy.copies import exporting


def export(
    store: Store, choice: Choice, path: Path, *, as_csv: bool, named: bool
) -> tuple[int, list[str]]:
    """Returns the number of events chosen, and in words any that were left out."""
    kind = "log export with names" if named else "log export"
    with exporting(store, kind, path, begins=beginning(HEADER) if as_csv else BEGINS) as out:
        rows = search.find(store, choice, by_time=as_csv)
        source = of_site(store, choice, rows)
        if not named:
            source.drop_names()
        elif choice.person:
            source.names = {choice.person: source.names[choice.person]}
        if as_csv:
            write_csv(out, HEADER, (row(event, source) for event in source.events))
        else:
            out.write(_heading(source, len(rows)).line() + b"\n")
            out.writelines(line + b"\n" for line in search.lines(store, rows))
    return len(rows), source.flaws


def _heading(source: Source, events: int) -> Heading:
    return Heading(
        events=events,
        selective=source.selective,
        time_zone=source.zone,
        doors=source.doors,
        removed=sorted(source.removed),
        names=source.names,
        gaps=source.gaps,
    )
