"""Which column of a roster gives which field, and which columns must be asked about."""

from collections import defaultdict
from dataclasses import dataclass, field

from tools.common.errors import InvalidError, Notice, Remedy
from tools.common.names import ID
from tools.common.spreadsheets.dates import is_date
from tools.common.spreadsheets.read import Sheet, heading_key
from tools.site.people.roster.answers import IGNORE, Answers, Memory, Question, Topic, column_key
from tools.site.people.roster.headings import (
    DAYS,
    EXPORTED,
    FLAGS,
    LIMITS,
    certain_field,
    likely_field,
)
from tools.site.people.roster.statuses import flag_of, is_blank, status_of
from tools.site.people.roster.unknown_columns import doubt_about

CHOSEN, REMEMBERED, CERTAIN, LIKELY = range(4)  # how a column's field is known, the best first


@dataclass
class Layout:
    headings: list[str]  # a column that has none is called by its number
    places: dict[str, list[int]] = field(default_factory=dict)  # the columns of each field
    ignored: list[str] = field(default_factory=list)  # as they seem harmless
    dismissed: list[str] = field(default_factory=list)  # as the operator said, now or earlier
    questions: list[Question] = field(default_factory=list)
    answered: dict[str, str] = field(default_factory=dict)  # to be remembered, by `column_key`
    # Another system's numbers, such as a panel's user ids, may not be the site's staff numbers.
    numbers_are_guessed: bool = False


def layout_of(sheet: Sheet, answers: Answers, memory: Memory) -> Layout:
    layout = Layout([text or f"column {n}" for n, text in enumerate(sheet.header, 1)])
    chosen = _chosen(layout.headings, answers)
    # What was said of another system's "id" or "status" does not hold for the site's own export.
    is_export = sheet.header[0] == "id" and any(ID.fullmatch(cell) for cell in sheet.column(0))
    claims: dict[str, dict[int, int]] = defaultdict(dict)
    unknown = []
    for place, heading in enumerate(layout.headings):
        remembered = None
        if sheet.header[place] and not (is_export and heading in EXPORTED):
            remembered = memory.columns.get(column_key(heading))
            layout.answered |= {column_key(heading): chosen[place]} if place in chosen else {}
        said = chosen.get(place), remembered, certain_field(heading), _likely(sheet, place)
        rank, key = next(((rank, key) for rank, key in enumerate(said) if key), (LIKELY, None))
        if key == IGNORE or (key in answers.unread and rank != CHOSEN):
            layout.dismissed.append(heading)
        elif key:
            claims[_as_flag(sheet, place, key)][place] = rank
        else:
            unknown.append(place)
    _drop_needless_guesses(claims, layout)
    for key, ranks in claims.items():
        layout.places[key] = list(ranks) if key in LIMITS else [_best(sheet, key, ranks, layout)]
    if "name" not in claims and not {"first_name", "last_name"} <= claims.keys():
        listed = ", ".join(filter(None, sheet.header))
        raise InvalidError(f"no column holds names, among {listed}", Remedy.MAP_COLUMN)
    layout.numbers_are_guessed = set(claims.get("staff_number", {}).values()) == {LIKELY}
    foreign = not any(map(certain_field, sheet.header))
    for place in unknown:
        heading = layout.headings[place]
        if why := doubt_about(sheet.header[place], sheet.column(place), foreign=foreign):
            text = f'the column "{heading}" is not understood, and {why}'
            notice = Notice(text, Remedy.MAP_OR_IGNORE)
            layout.questions.append(Question(Topic.COLUMN, heading, notice))
        elif sheet.header[place]:
            layout.ignored.append(heading)
    return layout


def _chosen(headings: list[str], answers: Answers) -> dict[int, str]:
    chosen: dict[int, str] = {}
    for wanted, key in answers.columns.items():
        for spell in column_key, heading_key:
            if places := [at for at, text in enumerate(headings) if spell(text) == spell(wanted)]:
                chosen |= dict.fromkeys(places, key)
                break
        else:
            raise InvalidError(f'no column is headed "{wanted}": there are {", ".join(headings)}')
    return chosen


def _likely(sheet: Sheet, place: int) -> str | None:
    """The field that the heading suggests, if the values bear it out."""
    if not (key := likely_field(sheet.header[place])):
        return None
    cells = list(filter(None, sheet.column(place)))
    values = [value for value in set(cells) if not is_blank(value)]
    if key in DAYS:
        fits = not values or any(map(is_date, values))
    elif key in FLAGS:
        fits = all(flag_of(value) is not None or status_of(value) for value in values)
    elif key == "status":
        fits = all(map(status_of, values))
    elif key == "staff_number":
        fits = 2 * len(values) > len(cells)
    else:
        fits = bool(values)
    return key if fits else None


def _as_flag(sheet: Sheet, place: int, key: str) -> str:
    """A column such as "accountEnabled" holds yes and no, even if it was chosen as the status."""
    likely = likely_field(sheet.header[place])
    return likely if key == "status" and likely and likely in FLAGS else key


def _drop_needless_guesses(claims: dict[str, dict[int, int]], layout: Layout) -> None:
    """A guess gives way to other columns that do the same job for certain."""
    sure = {key for key, ranks in claims.items() if min(ranks.values()) < LIKELY}
    needless = {"staff_number"} if "id" in sure else set()
    if "name" in sure or {"first_name", "last_name"} <= sure:
        needless |= {"name", "first_name", "last_name"}
    for key in sorted((needless - sure) & claims.keys()):
        layout.ignored += [layout.headings[place] for place in claims.pop(key)]


def _best(sheet: Sheet, key: str, ranks: dict[int, int], layout: Layout) -> int:
    """The one column to read for a field. Two with an equal claim and other values are asked."""
    rank = min(ranks.values())
    best = [place for place in ranks if ranks[place] == rank]
    if len(best) > 1:
        best = [place for place in best if any(sheet.column(place))] or best
        rivals = [place for place in best if sheet.column(place) != sheet.column(best[0])]
        if rivals and rank != LIKELY:
            first, second = layout.headings[best[0]], layout.headings[rivals[0]]
            notice = Notice(f'"{first}" and "{second}" both seem to be {key}', Remedy.MAP_COLUMN)
            layout.questions.append(Question(Topic.COLUMN, second, notice))
    layout.ignored += [layout.headings[place] for place in ranks if place != best[0]]
    return best[0]
