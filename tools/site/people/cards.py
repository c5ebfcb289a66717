"""Card numbers: reading them, and whether they fit the doors that send them."""

from device.formats.members import LARGEST_CARD
from device.outputs.cards import CardFormat
from tools.common.errors import InvalidError
from tools.site.db.store import Store
from tools.site.doors.doors import Door, card_formats, keypad_formats
from tools.site.people import admission, people, terms

Formats = dict[Door, CardFormat]


def parse_card(text: str) -> int:
    """Digits alone: "12,345" may be a facility code and a number."""
    if not text.isdecimal() or len(text) > 30 or int(text) > LARGEST_CARD:
        raise InvalidError(
            f"{text} is not a card number: give its digits, without separators or facility code"
        )
    return int(text)


def misfit(store: Store, person: int, card: int | None, formats: Formats) -> str | None:
    """Why a door that admits this person could not take this card in its format, if so."""
    for door, cards in formats.items():
        if (why := too_large(card, door, cards)) and door.id in admission.doors_of(store, person):
            return why
    return None


def too_large(card: int | None, door: Door, cards: CardFormat) -> str | None:
    if card is None or card <= cards.largest_number:
        return None
    return (
        f"card {card} does not fit the door {door.name}, "
        f"whose {cards.bits}-bit cards run from 0 to {cards.largest_number}"
    )


def misfits(store: Store) -> list[str]:
    """The same for everyone who is not revoked, at panels and keypads, each after their name."""
    formats, own = keypad_formats(store) | card_formats(store), terms.of_everyone(store)
    return [
        f"{person}: {why}"
        for person in people.everyone(store)
        if not person.revoked and (why := misfit(store, person.id, own[person.id].card, formats))
    ]
