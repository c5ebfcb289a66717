"""Fetching, importing, searching and exporting the doors' events."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tools.common.errors import InvalidError, NotFoundError, Remedy
from tools.common.names import show_id
from tools.fleet import push
from tools.fleet.rounds import Outcome
from tools.logs import export as exports
from tools.logs import search
from tools.logs import store as logs
from tools.logs.files import read_lines
from tools.logs.lines import parse
from tools.logs.search import Choice
from tools.logs.source import Source, members_at, of_site
from tools.services.actor import Actor
from tools.site.doors import doors
from tools.site.doors.doors import Door
from tools.site.people import people
from tools.site.privacy import audit, merged


def pull(actor: Actor, names: Sequence[str] | None) -> tuple[list[Outcome], list[Door]]:
    """Also returns the doors that were left out for having no network."""
    chosen = doors.chosen(actor.store, names)
    outcomes = [Outcome(door) for door in chosen if door.address or names]
    push.pull_logs(actor.store, outcomes)
    for one in outcomes:
        audit.record(actor.store, "logs pull", door=one.door.name, events=one.intake.new)
    return outcomes, [door for door in chosen if not (door.address or names)]


def import_files(actor: Actor, files: Sequence[Path], door: str | None) -> list[Outcome]:
    """Take in logs that doors have printed, all or none. `door` owns those of unknown readers."""
    outcomes = []
    with (store := actor.store).writing():
        for file in files:
            owner = doors.find(store, door) if door else _owner(actor, file)
            intake = logs.take_in(store, owner, read_lines(file), adopt=bool(door))
            if intake.gaps and owner.address:  # the door may still have what the file lacks
                logs.rewind(store, owner)
            audit.record(store, "logs import", door=owner.name, events=intake.new)
            outcomes.append(Outcome(owner, intake=intake))
    return outcomes


def events(actor: Actor, choice: Choice) -> Source:
    """The chosen events, in the order in which they were taken in, with one id for each person."""
    source = of_site(actor.store, choice)
    source.members = members_at(actor.store, source)
    source.follow_merges(merged.kept_ids(actor.store))
    return source


def latest(actor: Actor, choice: Choice, most: int | None) -> tuple[Source, int]:
    """The latest of the chosen events, in order of time, and how many there are in all."""
    found = search.find(actor.store, choice := resolved(actor, choice))
    return of_site(actor.store, choice, found[-most:] if most else found), len(found)


def reach(actor: Actor, names: Sequence[str]) -> dict[str, float | None]:
    """The time of the last event held from each door, which may have logged more since."""
    chosen = [door for door in doors.every_door(actor.store) if door.name in names or not names]
    last = {door.name: logs.last_event(actor.store, door) for door in chosen}
    return {name: event["time"] if event else None for name, event in last.items()}


def export(
    actor: Actor, choice: Choice, path: Path, *, as_csv: bool, named: bool
) -> tuple[int, list[str]]:
    return exports.export(actor.store, resolved(actor, choice), path, as_csv=as_csv, named=named)


def resolved(actor: Actor, choice: Choice) -> Choice:
    """With the filters as the log spells them. One that means nothing is an error."""
    store, person, kind, decision = actor.store, choice.person, choice.kind, choice.decision
    return replace(
        choice,
        person=None if person is None else show_id(people.find(store, person).id),
        kind=None if kind is None else search.known_kind(store, kind),
        decision=None if decision is None else search.known_decision(decision),
    )


def _owner(actor: Actor, file: Path) -> Door:
    """The door whose reader wrote a file's first event."""
    if not (first := next(filter(None, map(parse, read_lines(file))), None)):
        raise InvalidError(f"every line of {file} is damaged")
    known = logs.door_names(actor.store).get(reader := first["door"])
    for door in doors.every_door(actor.store):
        if logs.reader_of(door) == reader or door.name == known:
            return door
    raise NotFoundError(f"no door has the reader {reader} that wrote {file}", Remedy.NAME_DOOR)
