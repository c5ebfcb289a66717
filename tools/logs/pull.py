"""Asking a door for the events that the site lacks."""

from collections.abc import Callable, Sequence

from device.formats.chain import hash_of
from tools.logs.lines import parse
from tools.logs.store import Intake, head, last_seq, rewind, take_in
from tools.site.db.store import Store
from tools.site.doors.doors import Door

Pages = Callable[[int], Sequence[bytes]]  # some of a door's lines after a number; none at the end


def pull(store: Store, door: Door, page_after: Pages) -> Intake:
    """Each page is kept as it comes, so a pull that is cut short goes on from there."""
    seq, digest = head(store, door)
    page = page_after(max(seq - 1, 0))  # with the last one held, to see that the door still has it
    first = parse(page[0]) if page else None
    intake = Intake()
    if seq and (not page or (first and first["seq"] == seq and hash_of(first) != digest)):
        rewind(store, door)
        intake.breaks.append(f"the door no longer has event {seq} as it was pulled")
        page = page_after(0)
    reached = 0
    while page:
        intake += take_in(store, door, page)
        if (seq := last_seq(store, door)) <= reached:
            break
        page, reached = page_after(seq), seq
    return intake
