"""Configuring and removing a door that has been set up."""

from collections.abc import Iterator
from contextlib import contextmanager

from tools.common.errors import SiteError
from tools.fleet.provision import claims, settings
from tools.fleet.provision.passwords import Passwords
from tools.fleet.provision.session import Facts, Session, as_root
from tools.fleet.provision.setup import site_key
from tools.site.db.store import Store
from tools.site.doors import doors
from tools.site.doors.doors import Door
from tools.site.privacy import audit, copies


def address_of(door: Door) -> str:
    if not door.address:
        raise SiteError(f"{door.name} has no address: give it one with `palmgate door add`")
    return door.address


@contextmanager
def visit(store: Store, door: Door, passwords: Passwords) -> Iterator[tuple[Session, Facts]]:
    """As root, once it is known to be this door."""
    with as_root(address_of(door), passwords) as session:
        facts = session.inspect()
        claims.check_same(door, facts, site_key(store, door))
        yield session, facts


def configure(
    store: Store, door: Door, changes: settings.Changes, passwords: Passwords
) -> tuple[bool, list[str]]:
    """Returns whether its config changed, and its faults. The door's own file is what counts."""
    if door.config:
        settings.changed(door.config, changes)  # a mistake needs no password to be found
    with visit(store, door, passwords) as (session, facts):
        config = settings.changed(facts.config or door.config or "", changes)
        changed = bool(session.ask("configure", config=config))
        with store.writing():
            doors.set_config(store, door, config)
            audit.record(store, "door configure", door=door.name, changes=changes)
        return changed, session.inspect().faults


def forget(store: Store, door: Door, *, wiped: bool) -> None:
    """Its pulled log stays."""
    with store.writing():
        store.db.execute("DELETE FROM doors WHERE id = ?", (door.id,))
        if not wiped:
            copies.remember(store, "gallery", f"the door {door.name}, removed without being wiped")
        audit.record(store, "door remove", door=door.name, wiped=wiped)
