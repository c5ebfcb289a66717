"""Which images show one palm, and which of those palms to believe are the person's."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from device.pipeline.locate.sides import Side

Item = TypeVar("Item")

NO_ROOM = "fits neither of the person's palms"
ALONE = "matches none of the other images; if it is the other hand, enrol it by itself"
UNCLEAR = "the images show more palms than a person has, and it is unclear which are theirs"
SECOND = {
    side: f"a second {side} hand, and a person has one: it is someone else's, mirrored by a front "
    "camera, or too unlike the other images"
    for side in Side
}
RIVALS = {
    side: f"the images show different {side} hands, and it is unclear which is theirs"
    for side in Side
}


def group(items: Sequence[Item], same: Callable[[Item, Item], bool]) -> list[list[Item]]:
    """Join items that match, directly or through others. Groups and items keep their order."""
    groups: list[list[int]] = []
    for index, item in enumerate(items):
        joined = [g for g in groups if any(same(item, items[other]) for other in g)]
        merged = [*sorted(member for g in joined for member in g), index]
        groups = sorted([g for g in groups if g not in joined] + [merged])
    return [[items[member] for member in g] for g in groups]


def judge(sizes: Sequence[int], room: int, offered: int, usable: int) -> list[str | None]:
    """For each group that is no enrolled palm: None to enrol it, or why to set it aside.

    `room` is how many more palms the person can have. `offered` counts all the readable images, and
    `usable` those that show a palm, enrolled or not.

    Nothing in a crop says whose it is, and a stray photograph enrolled as a "second hand" would
    let a stranger in. So a lone image counts only where it cannot be the odd one out among
    several: given by itself, or as one of a new pair. Equal claims on the last place all lose.
    """
    lone_counts = usable <= 2 and offered <= 3 and usable == sum(sizes)

    def verdict(size: int) -> str | None:
        if sum(other > size for other in sizes) >= room:
            return NO_ROOM
        if size == 1 and not lone_counts:
            return ALONE
        return UNCLEAR if sum(other >= size for other in sizes) > room else None

    return [verdict(size) for size in sizes]


def one_of_each(
    sizes: Sequence[int], sides: Sequence[Side | None], taken: Sequence[Side | None]
) -> list[str | None]:
    """As `judge`, by the rule that a person has one left palm and one right.

    `taken` are the sides of the palms that stay enrolled. A palm of unknown side has no rival.
    """

    def verdict(size: int, side: Side | None) -> str | None:
        if side is None:
            return None
        claims = [other for other, its in zip(sizes, sides, strict=True) if its is side]
        if side in taken or max(claims) > size:
            return SECOND[side]
        return RIVALS[side] if claims.count(size) > 1 else None

    return list(map(verdict, sizes, sides))
