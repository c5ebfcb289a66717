"""A source of events, with its doors, names and gaps. `of_site` opens a site's own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

from tools.common.names import show_id
from tools.logs import search
from tools.logs.chain import Gap
from tools.logs.lines import Event, parse
from tools.logs.search import Choice
from tools.logs.store import door_names, gaps, removed_readers
from tools.site.db.store import Store
from tools.site.doors.doors import every_door
from tools.site.doors.identity import time_zone
from tools.site.people import gallery_members, people
from tools.site.people.gallery_members import Span
from tools.site.privacy import merged

Members = dict[str, dict[str, list[Span]]]  # by reader and id: the galleries that held them


@dataclass
class Source:
    """`doors`, `gaps` and `flaws` are complete only once `events` has been read."""

    zone: ZoneInfo
    doors: dict[str, str] = field(default_factory=dict)  # each reader's door, oldest first
    names: dict[str, str] = field(default_factory=dict)  # by id
    expected: dict[str, str] = field(default_factory=dict)  # those of them who could get in
    unheard: list[str] = field(default_factory=list)  # doors of which there is no log
    removed: set[str] = field(default_factory=set)  # readers whose doors are gone
    members: Members = field(default_factory=dict)  # where that is known
    gaps: list[Gap] = field(default_factory=list)
    flaws: list[str] = field(default_factory=list)  # in what was read, in words
    selective: bool = False  # it holds only some people's or some kinds of events
    events: Iterator[Event] = field(default_factory=lambda: iter(()))

    def drop_names(self) -> None:
        """A door then goes by its latest reader: its name may be a person's."""
        latest = {name: reader for reader, name in self.doors.items()}
        self.doors, self.names = {reader: latest[name] for reader, name in self.doors.items()}, {}

    def follow_merges(self, kept: dict[str, str]) -> None:
        """Put the kept id in place of each merged one. The events then differ from their hashes."""

        def renamed(event: Event) -> Event:
            for part in event, *(event.get("candidates") or ()):
                if isinstance(person := part.get("person"), str):
                    part["person"] = kept.get(person, person)
            return event

        if kept:
            self.names = {id: name for id, name in self.names.items() if id not in kept}
            self.events = map(renamed, self.events)

    def choose_gaps(self, found: Iterable[Gap], choice: Choice) -> None:
        self.gaps = [
            gap
            for gap in found
            if gap.reader in self.doors
            and gap.until >= choice.since
            and (gap.since or 0) < choice.until
        ]


def members_at(store: Store, source: Source) -> Members:
    found: Members = {}
    for door in every_door(store):
        if readers := [reader for reader, name in source.doors.items() if name == door.name]:
            held = gallery_members.of_door(store, door.id).items()
            found |= {reader: {show_id(id_): spans for id_, spans in held} for reader in readers}
    return found


def of_site(store: Store, choice: Choice, rows: Sequence[int] | None = None) -> Source:
    """`rows` are those of the choice that are to be read, in order, if they have been found."""
    source = Source(time_zone(store), choice.readers(door_names(store)))
    source.names = {show_id(person.id): person.name for person in people.everyone(store)}
    source.names |= merged.names(store)
    enrolled = (
        "SELECT id, name FROM people WHERE revoked_at IS NULL AND id IN (SELECT person FROM palms)"
    )
    if not choice.doors:
        heard = set(source.doors.values())
        source.unheard = [door.name for door in every_door(store) if door.name not in heard]
        source.expected = {show_id(id_): name for id_, name in store.db.execute(enrolled)}
    source.choose_gaps(gaps(store), choice)
    source.removed = removed_readers(store) & source.doors.keys()
    source.selective = bool(choice.person or choice.kind or choice.decision)

    def events() -> Iterator[Event]:
        damaged, wanted = 0, search.find(store, choice, by_time=False) if rows is None else rows
        for line in search.lines(store, wanted):
            if event := parse(line):
                yield event
            else:
                damaged += 1
        if damaged:
            source.flaws.append(f"Damaged events in the site's database, left out: {damaged:,}.")

    source.events = events()
    return source
