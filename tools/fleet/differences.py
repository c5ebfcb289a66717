"""What this site's gallery would change at a door that has another copy's."""

from pydantic import TypeAdapter, ValidationError

from device.formats import control
from device.formats.control import ControlError
from device.formats.members import Terms, show_id
from tools.fleet.link import Link
from tools.site.db.store import Store
from tools.site.doors.doors import Door
from tools.site.people import people, revocations
from tools.site.people.admission import members_of

MOST_NAMED = 5


def differences(store: Store, door: Door, link: Link) -> str:
    try:
        theirs = TypeAdapter(dict[int, Terms]).validate_json(link.ask(control.Members())[1])
    except ValidationError as error:
        raise ControlError("its list of members cannot be read") from error
    enrolled = {person for (person,) in store.db.execute("SELECT person FROM palms")}
    ours = {id: terms for id, terms in members_of(store, door.id).items() if id in enrolled}
    changes = {
        "drops": theirs.keys() - ours.keys() - revocations.ledger(store).barred,
        "lets in": ours.keys() - theirs.keys(),
        "changes the card, dates or hours of": {
            id for id in ours.keys() & theirs.keys() if ours[id] != theirs[id]
        },
    }
    told = [f"{verb} {name_some(store, sorted(ids))}" for verb, ids in changes.items() if ids]
    return "; ".join(told) or "has the same people, but other palms, training or time zone"


def name_some(store: Store, ids: list[int]) -> str:
    known = [(id, people.get(store, id)) for id in ids[:MOST_NAMED]]
    names = [
        f"{p.name} ({show_id(id)})" if p else f"{show_id(id)} (unknown here)" for id, p in known
    ]
    return ", ".join(names) + (f" and {len(ids) - MOST_NAMED} more" if ids[MOST_NAMED:] else "")
