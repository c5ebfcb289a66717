"""Enrolling people from image files."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tools.common.errors import InvalidError, RefusedError, SiteError
from tools.common.images import is_clutter, is_image, list_folders, list_images
from tools.common.progress import Feedback
from tools.services.actor import Actor
from tools.site.palms.enrolment import MAX_IMAGES, Enrolment, Request, check, enrol
from tools.site.palms.photos import Photos, read_photos
from tools.site.palms.search import Search

AHEAD = 2  # people whose images wait in memory
Read = Callable[[], Photos]


@dataclass(frozen=True)
class Attempt:
    who: str
    photos: Photos  # with the files that could not be used
    result: Enrolment | SiteError | PermissionError


def enrol_person(actor: Actor, request: Request, paths: list[Path], *, cropped: bool) -> Attempt:
    search = Search(actor.store, actor.feedback)
    return _attempt(search, request, partial(_read, search, paths, cropped, actor.feedback))


def enrol_folder(actor: Actor, folder: Path, *, cropped: bool, replace: bool) -> Iterator[Attempt]:
    """Enrol a person from each sub-folder. One who fails does not stop the others."""
    if not (folders := list_folders(folder)):
        raise InvalidError(f"{folder} has no sub-folders: it needs one a person, named after them")
    for loose in sorted(entry for entry in folder.iterdir() if is_image(entry)):
        actor.feedback.note(f"Skipped {loose}: it is in nobody's sub-folder.")
    search = Search(actor.store, actor.feedback)
    with closing(_read_ahead(search, folders, cropped)) as readings:
        for own, read in zip(actor.feedback.track(folders, "Enrolling"), readings, strict=True):
            yield _attempt(search, Request(own.name, replace=replace, in_bulk=True), read)


def _attempt(search: Search, request: Request, read: Read) -> Attempt:
    photos = Photos()
    try:
        check(search.store, request)
        photos = read()
        return Attempt(request.who, photos, enrol(search, request, photos))
    except (SiteError, PermissionError) as error:
        return Attempt(request.who, photos, error)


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


def _read(search: Search, paths: list[Path], cropped: bool, feedback: Feedback) -> Photos:
    with closing(feedback.track(_files(paths), "Reading images")) as files:
        return read_photos(files, search.extractor, cropped=cropped)


def _files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        if not is_clutter(path):
            files += list_images(path) if path.is_dir() else [path]
    if not files:
        raise RefusedError("no images found")
    if len(files) > MAX_IMAGES:
        raise RefusedError(f"{len(files)} images: the limit is {MAX_IMAGES} a person at a time")
    return files
