"""Enrolling people from image files."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tools.common.errors import InvalidError, RefusedError, Remedy, SiteError
from tools.common.images import is_clutter, is_image, list_folders, list_images
from tools.common.names import new_name, show_id
from tools.common.progress import Feedback
from tools.common.uploads import Upload
from tools.services.actor import Actor
from tools.site.palms.enrolment import MAX_IMAGES, Enrolment, Request, check, enrol
from tools.site.palms.photos import Photos, read_photos
from tools.site.palms.search import Search
from tools.site.people import visitors
from tools.site.people.newcomers import AskWho, Newcomers, nobody_to_ask
from tools.site.people.people import Person
from tools.site.people.validity import site_now

AHEAD = 2  # people whose images wait in memory
Read = Callable[[], Photos]
Files = Sequence[Path | Upload]


@dataclass(frozen=True)
class Attempt:
    who: str
    photos: Photos  # with the files that could not be used
    result: Enrolment | SiteError | PermissionError


@dataclass(frozen=True)
class Questions:
    """How to reach whoever can say who someone is, and whether they agree. None is no answer."""

    who: AskWho = nobody_to_ask
    agrees: Callable[[str], bool | None] = lambda _name: None


class Reception:
    """Settles who each person is, and their consent, before any image is read."""

    def __init__(self, actor: Actor, questions: Questions) -> None:
        self._actor, self._questions = actor, questions
        self._newcomers = Newcomers(actor.store)

    def admit(self, request: Request) -> tuple[Request, Person | None]:
        """The request with the answers in it, and the person if the site has them."""
        store = self._actor.store
        if not (known := check(store, request)) and not request.new:
            if meant := self._newcomers.settle(request.who, self._questions.who):
                known = check(store, request := replace(request, who=show_id(meant.id)))
            elif not self._newcomers.listed_like(request.who):
                for other in self._newcomers.resembling(request.who)[:1]:
                    self._actor.feedback.note(
                        f"{request.who} is taken to be someone other than {other}", Remedy.MERGE
                    )
        if not known:
            new_name(request.who)  # so that nobody shows their hands for a name that is refused
        if known and visitors.is_visitor(store, known.id):
            self._actor.feedback.note(
                f"{known} is a visitor, so these palms will be erased after the visit",
                Remedy.CONFIRM_NAMESAKE,
            )
        if known and known.consent:
            return request, known
        if (agrees := self._questions.agrees(known.name if known else request.who)) is False:
            raise RefusedError("they have not agreed")
        today = site_now(store).date() if agrees else None
        return replace(request, consent=today), known


def enrol_person(
    actor: Actor, request: Request, paths: Files, questions: Questions, *, cropped: bool
) -> Attempt:
    admitted = _admit(Reception(actor, questions), request)
    search = Search(actor.store, actor.feedback)
    read = partial(_read, search, paths, cropped, actor.feedback)
    return _attempt(search, request.who, admitted, read)


def enrol_folder(
    actor: Actor, folder: Path, questions: Questions, *, cropped: bool, replace: bool
) -> Iterator[Attempt]:
    """Enrol a person from each sub-folder. One who fails does not stop the others.

    All questions come first, so that the long part can be left to run.
    """
    if not (folders := list_folders(folder)):
        raise InvalidError(f"{folder} has no sub-folders: it needs one a person, named after them")
    for loose in sorted(entry for entry in folder.iterdir() if is_image(entry)):
        actor.feedback.note(f"Skipped {loose}: it is in nobody's sub-folder.")
    reception = Reception(actor, questions)
    admitted = {
        own: _admit(reception, Request(own.name, replace=replace, in_bulk=True)) for own in folders
    }
    search = Search(actor.store, actor.feedback)
    with closing(_read_ahead(search, folders, cropped)) as readings:
        for own, read in zip(actor.feedback.track(folders, "Enrolling"), readings, strict=True):
            yield _attempt(search, own.name, admitted[own], read)


def _admit(reception: Reception, request: Request) -> Request | SiteError:
    try:
        return reception.admit(request)[0]
    except SiteError as error:
        return error


def _attempt(search: Search, who: str, request: Request | SiteError, read: Read) -> Attempt:
    photos = Photos()
    if isinstance(request, SiteError):
        return Attempt(who, photos, request)
    try:
        photos = read()
        return Attempt(who, photos, enrol(search, request, photos))
    except (SiteError, PermissionError) as error:
        return Attempt(who, photos, error)


def _read_ahead(search: Search, folders: list[Path], cropped: bool) -> Generator[Read, None, None]:
    """The next person's images are read while this one is enrolled: each is half the work."""
    pool, coming = ThreadPoolExecutor(1), deque[Future[Photos]]()
    try:
        for own in folders:
            coming.append(pool.submit(_read, search, [own], cropped, Feedback()))
            if len(coming) > AHEAD:
                yield coming.popleft().result
        yield from (future.result for future in coming)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _read(search: Search, paths: Files, cropped: bool, feedback: Feedback) -> Photos:
    with closing(feedback.track(_files(paths), "Reading images")) as files:
        return read_photos(files, search.extractor, cropped=cropped)


def _files(paths: Files) -> Files:
    files: list[Path | Upload] = []
    for path in paths:
        if isinstance(path, Upload):
            files.append(path)
        elif not is_clutter(path):
            files += list_images(path) if path.is_dir() else [path]
    if not files:
        raise RefusedError("no images found")
    if len(files) > MAX_IMAGES:
        raise RefusedError(f"{len(files)} images: the limit is {MAX_IMAGES} a person at a time")
    return files
