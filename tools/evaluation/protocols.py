"""Which images are enrolled, which are probes, and who stands in as a stranger."""

import random
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from statistics import median_low

from tools.common.errors import Remedy
from tools.evaluation.folder import EvaluationError, PalmImage


class Protocol(StrEnum):
    WITHIN = "within"  # enrolled images and probes come from one capture session
    ACROSS = "across"  # the first capture session is enrolled, and later ones probe


# Mokni's two experiments on PolyU, as images per palm.
ENROLLED = {Protocol.WITHIN: 7, Protocol.ACROSS: 10}
PROBES = {Protocol.WITHIN: 3, Protocol.ACROSS: 5}


@dataclass(frozen=True)
class SplitPalm:
    name: str
    person: str
    enrolled: list[PalmImage]
    probes: list[PalmImage]


@dataclass(frozen=True)
class Split:
    protocol: Protocol
    palms: list[SplitPalm]
    too_few: list[str]  # palms left out because they have too few images


def split(
    images: list[PalmImage],
    protocol: Protocol | None = None,
    enroll: int | None = None,
    *,
    all_probes: bool = False,
    seed: int = 0,
) -> Split:
    """Draw each palm's enrolled images and probes. A palm's draw depends on no other palm.

    With `enroll` given, every palm enrols exactly that many or is left out. Without, a palm that
    has fewer than the rest enrols what it can.
    """
    sessions = _sessions(images)
    revisited = sum(len(groups) > 1 for groups in sessions.values())
    if protocol is None:
        most = revisited >= max(2, len(sessions) / 2)
        protocol = Protocol.ACROSS if most else Protocol.WITHIN
    within = protocol == Protocol.WITHIN
    if not within and not revisited:
        raise EvaluationError(
            "this protocol needs palms from two capture sessions, and the names show none",
            Remedy.NAME_SESSIONS,
        )
    pools = {
        palm: (max(groups, key=len), []) if within else (groups[0], list(chain(*groups[1:])))
        for palm, groups in sessions.items()
    }
    wanted = enroll or ENROLLED[protocol]
    if within and not enroll:
        # Seven in ten, rounded down, also gives Mokni's 5 of 8 on CASIA and 3 of 5 on IIT Delhi.
        usual = median_low([len(pool) for pool, _ in pools.values() if len(pool) > 1] or [0])
        wanted = max(1, min(wanted, usual * 7 // 10))
    palms, too_few = [], []
    for palm, (pool, later) in pools.items():
        draw = random.Random(f"{seed} {palm!a}")
        pool, later = draw.sample(pool, len(pool)), draw.sample(later, len(later))
        count = min(wanted, len(pool) - 1 if within else len(pool))
        probes = (pool[count:] if within else later)[: None if all_probes else PROBES[protocol]]
        if count >= (enroll or 1) and probes:
            palms.append(SplitPalm(palm, pool[0].person, pool[:count], probes))
        else:
            too_few.append(palm)
    if len(palms) < 2:
        where = "in the same capture session" if within else "in a later capture session"
        raise EvaluationError(
            f"at least 2 palms need {enroll or 1} image(s) to enrol and one more {where}, "
            f"but only {len(palms)} of {len(pools)} have that",
            Remedy.ENROL_FEWER if enroll and enroll > 1 else None,
        )
    return Split(protocol, palms, too_few)


def halves(people: list[str], seed: int = 0) -> list[list[int]]:
    """Deal the palms, given as their owners, into two galleries that share no person."""
    distinct = sorted(set(people))
    if len(distinct) < 2:
        return []
    first = set(random.Random(seed).sample(distinct, len(distinct) // 2))
    return [
        [palm for palm, person in enumerate(people) if (person in first) == side]
        for side in (True, False)
    ]


def _sessions(images: list[PalmImage]) -> dict[str, list[list[PalmImage]]]:
    """Each palm's images by capture session, earliest first."""
    palms: dict[str, dict[str, list[PalmImage]]] = defaultdict(lambda: defaultdict(list))
    for image in images:
        palms[image.palm][image.session].append(image)
    ordered = {}
    for palm, groups in palms.items():
        unnamed = groups.pop("", [])
        ordered[palm] = [groups[key] for key in sorted(groups, key=lambda s: (len(s), s))] or [[]]
        ordered[palm][0] += unnamed  # no evidence of a second session, so not counted as one
    return ordered
