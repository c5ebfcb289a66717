"""The doors that a site is paired with."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from device.formats.config import Config
from device.formats.keys import KeyTextError, parse_door_key, show_key
from device.outputs.cards import FORMATS, CardFormat
from tools.common.errors import ConflictError, InvalidError, NotFoundError, Remedy
from tools.common.names import clean_name, natural_key, new_name
from tools.site.db.store import Store, now
from tools.site.doors.address import SOCKET, parse_address
from tools.site.privacy import copies

SELECT = (
    "SELECT id, name, key, paired_at, gallery, gallery_at, address, config, former_key FROM doors"
)


@dataclass(frozen=True)
class Door:
    id: int
    name: str
    key: str
    paired_at: str
    gallery: int  # the number of the last one made for it
    gallery_at: str | None
    address: str | None  # as ssh takes it; None for a door with no network
    config: str | None  # its door.toml; None for a door that was set up by hand
    former_key: bytes | None = field(repr=False)  # the site's, until `rekey` reaches it

    @property
    def socket(self) -> str | None:
        """The path of its socket, if its daemon runs on this computer."""
        found = self.address and self.address.startswith(f"{SOCKET}/")
        return self.address.removeprefix(SOCKET) if self.address and found else None

    @property
    def settings(self) -> Config | None:
        return Config.model_validate(tomllib.loads(self.config)) if self.config else None

    @property
    def card_format(self) -> CardFormat | None:
        """None unless it is known to send card numbers to a panel."""
        settings = self.settings
        return FORMATS[settings.osdp.card_bits] if settings and settings.output == "osdp" else None

    @property
    def keypad_format(self) -> CardFormat | None:
        """The cards that its keypad reads, if it has one and their format limits the number."""
        keypad = settings.keypad if (settings := self.settings) else None
        return FORMATS.get(keypad.card_bits) if keypad and keypad.port else None


def every_door(store: Store) -> list[Door]:
    found = (Door(*row) for row in store.db.execute(SELECT))
    return sorted(found, key=lambda door: natural_key(door.name))


def get(store: Store, number: int) -> Door | None:
    row = store.db.execute(f"{SELECT} WHERE id = ?", (number,)).fetchone()
    return Door(*row) if row else None


def look_up(store: Store, name: str) -> Door | None:
    row = store.db.execute(f"{SELECT} WHERE name = ?", (clean_name(name),)).fetchone()
    return Door(*row) if row else None


def find(store: Store, name: str) -> Door:
    if door := look_up(store, name):
        return door
    raise NotFoundError(f"no door is called {name}", Remedy.LIST_DOORS)


def chosen(store: Store, names: Sequence[str] | None) -> list[Door]:
    """The named doors, each once; or with no names, every door."""
    if names:
        return list(dict.fromkeys(find(store, name) for name in names))
    if every := every_door(store):
        return every
    raise NotFoundError("the site has no door", Remedy.ADD_DOOR)


def known_or_new_name(store: Store, name: str) -> str:
    """The name of a door that the site has, or else one that a new door may be given."""
    return door.name if (door := look_up(store, name)) else new_name(name)


def pair(store: Store, name: str, key: str, *, replace: bool = False) -> Door:
    """Pairing again changes nothing. `replace` gives a known door a new key."""
    name = known_or_new_name(store, name)
    try:
        key = show_key(parse_door_key(key))
    except KeyTextError as error:
        raise InvalidError(str(error)) from error
    with store.writing():
        for door in every_door(store):
            if door.key == key and door.name != name:
                raise ConflictError(f"that key is already paired, as {door.name}")
            if door.name == name and door.key != key:
                if not replace:
                    raise ConflictError(f"{name} has another key", Remedy.CONFIRM_NEW_READER)
                copies.remember(store, "gallery", f"a former SD card of the door {name}")
        store.db.execute(
            """INSERT INTO doors (name, key, paired_at) VALUES (?, ?, ?) ON CONFLICT (name)
            DO UPDATE SET key = excluded.key, paired_at = excluded.paired_at, former_key = NULL
            WHERE key != excluded.key""",
            (name, key, now()),
        )
        return find(store, name)


def rename(store: Store, door: Door, name: str) -> Door:
    """Its events and audit entries follow it."""
    name = new_name(name)
    with store.writing():
        if (other := look_up(store, name)) and other.id != door.id:
            raise ConflictError(f"there is already a door called {name}")
        store.db.execute("UPDATE doors SET name = ? WHERE id = ?", (name, door.id))
        store.db.execute("UPDATE logs SET name = ? WHERE door = ?", (name, door.id))
        store.db.execute(
            """UPDATE audit SET door = ?1 WHERE door = ?2 AND id > (
            SELECT coalesce(max(id), 0) FROM audit WHERE door = ?2 AND action = 'door remove')""",
            (name, door.name),
        )
        return find(store, name)


def set_address(store: Store, door: Door, address: str | None) -> Door:
    if address is not None:
        parse_address(address)
    store.db.execute("UPDATE doors SET address = ? WHERE id = ?", (address, door.id))
    return find(store, door.name)


def set_socket(store: Store, door: Door, path: Path) -> Door:
    """Reach a simulated door with no ssh, by the socket that it keeps for its site."""
    address = f"{SOCKET}{path.absolute()}"
    store.db.execute("UPDATE doors SET address = ? WHERE id = ?", (address, door.id))
    return find(store, door.name)


def set_config(store: Store, door: Door, config: str) -> Door:
    store.db.execute("UPDATE doors SET config = ? WHERE id = ?", (config, door.id))
    return find(store, door.name)


def card_formats(store: Store) -> dict[Door, CardFormat]:
    """The doors that are known to send card numbers to a panel, each with its format."""
    return {door: cards for door in every_door(store) if (cards := door.card_format)}


def keypad_formats(store: Store) -> dict[Door, CardFormat]:
    return {door: cards for door in every_door(store) if (cards := door.keypad_format)}


def next_number(store: Store, door: Door, after: int = 0) -> int:
    """Take a gallery number that this door has never been given."""
    update = """UPDATE doors SET gallery = max(gallery, ?) + 1, gallery_at = ? WHERE id = ?
        RETURNING gallery"""
    return int(store.db.execute(update, (after, now(), door.id)).fetchone()[0])
