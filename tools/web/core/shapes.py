"""What requests and answers of all areas share: strict bodies, and lists in pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Path, Query
from pydantic import BaseModel, ConfigDict, Field

Item = TypeVar("Item")
LARGEST_NUMBER = 2**53 - 1  # JavaScript holds it exactly, and SQLite can add to it
Number = Annotated[int, Path(ge=0, le=LARGEST_NUMBER)]


class Body(BaseModel):
    """A request in JSON. A key that is misspelt is refused, not ignored."""

    # With a limit, pydantic also refuses text that is not valid Unicode.
    model_config = ConfigDict(extra="forbid", str_max_length=10_000, allow_inf_nan=False)


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int = Field(description="How many there are in all.")
    offset: int
    limit: int
    next_offset: int | None = Field(description="Of the next page, if there is one.")


@dataclass(frozen=True)
class Window:
    """The part of a list that was asked for."""

    offset: int = 0
    limit: int = 50

    def page(self, items: Sequence[Item], total: int) -> Page[Item]:
        """`items` are those in the window."""
        following = self.offset + self.limit
        return Page(
            items=list(items),
            total=total,
            offset=self.offset,
            limit=self.limit,
            next_offset=following if following < total else None,
        )

    def cut(self, everything: Sequence[Item]) -> Page[Item]:
        return self.page(everything[self.offset : self.offset + self.limit], len(everything))


async def _window(
    offset: Annotated[int, Query(ge=0, le=LARGEST_NUMBER, description="How many to skip.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1000, description="The most to return.")] = 50,
) -> Window:
    return Window(offset, limit)


Paging = Annotated[Window, Depends(_window)]
