"""Finding the names that may be other ways of writing a given name."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import combinations, permutations
from typing import Generic, TypeVar

from anyascii import anyascii
from nicknames import NickNamer

Item = TypeVar("Item")
Words = tuple[str, ...]

MOST_WORDS = 6  # of a name that are compared, since every pairing of them is tried
SHORT_FORM = 3  # letters, at least: "Ann" for "Annette". An initial counts too
LONE_TYPO = 5  # letters that a name of one word needs before a slip is likelier than another name
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
DOUBLED = re.compile(r"([a-z])(?=\1)")
# What transliterations disagree about, in the order of replacement: Müller and Mueller, Yusuf and
# Jusuf, Aleksandr and Alexandr, Philip and Filip.
SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in {
        "(?<=[aou])e": "",
        "ou": "u",
        "ph": "f",
        "kh": "h",
        "sch": "sh",
        "x": "ks",
        "[yj]": "i",
        "w": "v",
        "c(?!h)|ch(?=[lr])|q": "k",
    }.items()
]


class NearNames(Generic[Item]):
    """An index of names, each with an item such as a person. Build it once, and ask it often.

    Two names are near if each word of the shorter is in the longer. Letter case, punctuation,
    accents, script and the order of words do not count. So long as one word agrees, another may
    have a typing error, be cut short or be an English nickname. Numbers must be equal. Being near
    is a reason to ask, and never proof that two names are one person's.
    """

    def __init__(self, named: Iterable[tuple[str, Item]]) -> None:
        self._items: list[Item] = []
        self._words: list[Words] = []
        self._run_together: dict[str, set[int]] = defaultdict(set)
        self._by_word: dict[tuple[str, int], set[int]] = defaultdict(set)  # and the name's length
        for place, (name, item) in enumerate(named):
            words = _words_of(name)
            self._items.append(item)
            self._words.append(words)
            for joined in _run_together(words):
                self._run_together[joined].add(place)
            for word in words:
                self._by_word[word, len(words)].add(place)
        self._lengths = {length for _, length in self._by_word}
        self._known = {word for word, _ in self._by_word if not word.isdigit()}
        self._sorted = sorted(self._known)
        self._by_gap: dict[str, list[str]] = defaultdict(list)
        for word in self._sorted:
            for at in range(len(word) if len(word) > 1 else 0):
                self._by_gap[f"{word[:at]}*{word[at + 1 :]}"].append(word)
        self._typos = cache(self._find_typos)
        self._variants = cache(self._find_variants)
        self._holders = cache(self._find_holders)

    def near(self, name: str) -> list[Item]:
        """The items whose names are near this one or equal to it, the closest first."""
        words = _words_of(name)
        distances = {}
        for length in self._lengths:
            for some in combinations(words, min(length, len(words))):
                holders = sorted((self._holders(word, length) for word in some), key=len)
                for place in set.intersection(*holders) if holders else ():
                    if (distance := self._distance(words, self._words[place])) is not None:
                        distances[place] = distance
        for place in self._run_together.get(_join(words), ()):
            distances.setdefault(place, 1)
        for joined in _run_together(words) if 1 in self._lengths else ():
            for place in self._by_word.get((joined, 1), ()):
                distances.setdefault(place, 1)
        return [self._items[place] for place in sorted(distances, key=lambda p: (distances[p], p))]

    def _distance(self, ours: Words, theirs: Words) -> int | None:
        """How many words differ or are missing. None if the names are not near."""
        if len(ours) == len(theirs) == 1 and ours != theirs:
            is_slip = theirs[0] in self._typos(ours[0])
            return 1 if is_slip and max(map(len, ours + theirs)) >= LONE_TYPO else None
        if sorted(ours) == sorted(theirs):
            return 0
        shared = min(len(ours), len(theirs))
        differing = [
            sum(one != other for one, other in pairs)
            for some in combinations(ours, shared)
            for others in permutations(theirs, shared)
            if (pairs := list(zip(some, others, strict=True)))
            and all(other in self._variants(one) for one, other in pairs)
            and any(one == other and one.isalpha() and one[1:] for one, other in pairs)
        ]
        return min(differing) + abs(len(ours) - len(theirs)) if differing else None

    def _find_holders(self, word: str, length: int) -> set[int]:
        """The names of this many words that have the word, or a variant of it."""
        return set().union(*(self._by_word.get((one, length), ()) for one in self._variants(word)))

    def _find_variants(self, word: str) -> set[str]:
        """The word itself, its mistypings, its short forms, and those that it is short for."""
        if word.isdigit():
            return {word}
        shorter = {word[:end] for end in (1, *range(SHORT_FORM, len(word)))} & self._known
        longer = self._sorted[
            bisect_left(self._sorted, word) : bisect_left(self._sorted, f"{word}~")
        ]
        can_be_short = len(word) == 1 or len(word) >= SHORT_FORM
        familiar = _nicknames().get(word, set()) & self._known
        return {word, *self._typos(word), *shorter, *(longer if can_be_short else ()), *familiar}

    def _find_typos(self, word: str) -> set[str]:
        """The known words with one letter changed, added, left out or swapped with the next."""
        if word.isdigit() or len(word) == 1:
            return set()
        found: set[str] = set()
        for at in range(len(word) + 1):
            head, tail = word[:at], word[at:]
            for gap in f"{head}*{tail[1:]}", f"{head}*{tail}":
                found.update(self._by_gap.get(gap, ()))
            found |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]} & self._known
        return found


def near_among(name: str, named: Iterable[tuple[str, Item]]) -> list[Item]:
    """As `NearNames(named).near(name)`, but quicker for one question, as it indexes few names."""
    words = _words_of(name)
    joined = f"{_join(words)} {' '.join(words)}"
    hopeful = (
        (other, item)
        for other, item in named
        if len(theirs := _words_of(other)) == 1 or any(map(joined.__contains__, theirs))
    )
    return NearNames(hopeful).near(name)


def containing(part: str) -> Callable[[str], bool]:
    """Tests whether each word of `part` is somewhere in a name, however it is accented or cased."""
    wanted = re.findall(r"[a-z\d]+", _ascii(part).lower())
    return lambda name: bool(wanted) and all(map(_ascii(name).lower().__contains__, wanted))


def in_order(name: str) -> str:
    """The key by which names are listed: Émile comes before Eve."""
    return _ascii(name).lower()


def _ascii(name: str) -> str:
    return name if name.isascii() else _transliterated(name)


_transliterated = lru_cache(maxsize=1 << 16)(anyascii)


@cache
def _nicknames() -> dict[str, set[str]]:
    """Both ways: Bob for Robert, and Robert for Bob."""
    others = defaultdict(set)
    for name, nicknames in NickNamer().nickname_lookup.items():
        for nickname in map(_plain, nicknames):
            others[_plain(name)].add(nickname)
            others[nickname].add(_plain(name))
    return others


@lru_cache(maxsize=1 << 16)
def _words_of(name: str) -> Words:
    words = WORD.findall(_ascii(name).replace("'", "").replace("`", ""))
    return tuple(_plain(word.lower()) for word in words[:MOST_WORDS])


@lru_cache(maxsize=1 << 16)
def _plain(word: str) -> str:
    if word.isdigit():
        return word.lstrip("0") or "0"
    for pattern, plain in SPELLINGS:
        word = pattern.sub(plain, word)
    return DOUBLED.sub("", word)


def _join(words: Words) -> str:
    return DOUBLED.sub("", "".join(words))


def _run_together(words: Words) -> set[str]:
    """The name without its spaces, from each word on, and as a user name such as "jmueller"."""
    if not words or not "".join(words).isalpha():
        return set()
    turns = [words[at:] + words[:at] for at in range(len(words))]
    return {*map(_join, turns), _join((words[0][0], words[-1]))}
