"""The demonstration: members enrol, then they and some strangers come to the door."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from device.pipeline.arrays import Grey
from device.pipeline.extractor import Sample
from device.pipeline.retry import RetryError
from tools.common.images import read_image
from tools.common.progress import Feedback
from tools.demo.hands import Hand
from tools.site.db.store import Store
from tools.site.palms.enrolment import Enrolment, Request, enrol
from tools.site.palms.photos import read_photos
from tools.site.palms.search import Answer, Search

MEMBERS = {
    "Ada": [Hand(1), Hand(1, left=True)],
    "Björn": [Hand(2, left=True)],
    "Chidi": [Hand(3)],
    "Dolores": [Hand(4)],
    "Emre": [Hand(5, left=True)],
}
STRANGERS = [Hand(11), Hand(12, left=True), Hand(13), Hand(14, left=True)]
ENROLLED_IMAGES = 3
ANGLES = (10, -40, 95, 170)  # visitors hold their hands any way up


@dataclass(frozen=True)
class Visit:
    path: Path
    member: str | None  # who it really is
    frame: Grey
    sample: Sample | None
    answer: Answer | None
    verdict: str

    @property
    def admitted(self) -> str | None:
        answer = self.answer
        return answer.candidate.name if answer and answer.matched and answer.candidate else None


@contextmanager
def scratch_site(feedback: Feedback) -> Iterator[Search]:
    with TemporaryDirectory() as scratch, Store(Path(scratch), create=True) as store:
        yield Search(store, feedback)


def enrol_members(search: Search, folder: Path) -> Iterator[Enrolment]:
    for name, hands in MEMBERS.items():
        paths = [
            save(hand.show(shot), folder / "members" / name / f"{_side(hand)}-{shot + 1}.png")
            for hand in hands
            for shot in range(ENROLLED_IMAGES)
        ]
        yield enrol(search, Request(name), read_photos(paths, search.extractor, cropped=False))
    search.refresh()


def receive_visitors(search: Search, folder: Path) -> Iterator[Visit]:
    visitors: list[tuple[str | None, str, Hand]] = [
        (name, f"{name}-{_side(hand)}", hand) for name, hands in MEMBERS.items() for hand in hands
    ]
    visitors += [(None, f"stranger-{n}", hand) for n, hand in enumerate(STRANGERS, 1)]
    for turn, (member, label, hand) in enumerate(visitors):
        unseen = hand.show(ENROLLED_IMAGES, angle=ANGLES[turn % len(ANGLES)])
        yield _visit(search, save(unseen, folder / "visitors" / f"{label}.png"), member)


def _visit(search: Search, path: Path, member: str | None) -> Visit:
    frame = read_image(path)
    try:
        sample = search.extractor.extract(frame, cropped=False)
        answer = search.identify(sample)
    except RetryError as retry:
        return Visit(path, member, frame, None, None, f"retry: {retry.reason}")
    verdict = (
        f"match: {answer.candidate.name}" if answer.matched and answer.candidate else "no match"
    )
    if answer.score is not None:
        verdict += f" (score {answer.score:.1f})"
    return Visit(path, member, frame, sample, answer, verdict)


def _side(hand: Hand) -> str:
    return "left" if hand.left else "right"


def save(frame: Grey, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(frame).save(path, compress_level=1)
    return path
