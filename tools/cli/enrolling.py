"""Running enrolments, and telling the user what became of each person and image."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from tools.cli.options import Status
from tools.cli.terminal import Terminal, count, say, warn
from tools.common.errors import RefusedError, SiteError
from tools.common.images import is_clutter, is_image, list_folders, list_images
from tools.common.progress import Feedback
from tools.site.db.store import Store
from tools.site.palms.enrolment import MAX_IMAGES, Enrolment, PalmChange, Request, check, enrol
from tools.site.palms.frames import palms_of
from tools.site.palms.photos import Photos, read_photos
from tools.site.palms.search import Search

ADVISED_IMAGES = 3  # with fewer, a slightly different pose is often turned away
AHEAD = 2  # people whose images wait in memory

Read = Callable[[], Photos]


def enrol_person(store: Store, request: Request, paths: list[Path], *, cropped: bool) -> Status:
    terminal = Terminal()
    search = Search(store, terminal)
    status, _ = _attempt(search, request, partial(_read, search, paths, cropped, terminal))
    return status


def enrol_folder(store: Store, folder: Path, *, cropped: bool, replace: bool) -> Status:
    folders = list_folders(folder)
    if not folders:
        raise SiteError(f"{folder} has no sub-folders: --from needs one a person, named after them")
    for loose in sorted(entry for entry in folder.iterdir() if is_image(entry)):
        warn(f"Skipped {loose}: it is in nobody's sub-folder.")
    terminal = Terminal()
    search = Search(store, terminal)
    worst, failed = Status.DONE, []
    with closing(_read_ahead(search, folders, cropped)) as readings:
        for own, read in zip(terminal.track(folders, "Enrolling"), readings, strict=True):
            request = Request(own.name, replace=replace, in_bulk=True)
            status, failure = _attempt(search, request, read)
            worst = max(worst, status)
            failed += [f"{own.name}: {failure}"] if failure else []
    say(f"{len(folders) - len(failed)} of {count(len(folders), 'person', 'people')} enrolled.")
    if failed:
        warn("Not enrolled:")
        for line in failed:
            warn(f"  {line}")
    return worst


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


def _attempt(search: Search, request: Request, read: Read) -> tuple[Status, str | None]:
    """Enrol one person and report on it. Returns the status, and why if they were not enrolled."""
    status = Status.DONE
    try:
        check(search.store, request)
        photos = read()
        for path, why in photos.unreadable:
            warn(f"error: {path}: {why}")
            status = Status.ERROR
        _set_aside(photos.unusable + photos.copies)
        report_enrolment(search.store, enrol(search, request, photos))
    except (SiteError, PermissionError) as error:
        warn(f"Did not enrol {request.who}: {error}")
        refused = isinstance(error, RefusedError)
        return max(status, Status.REFUSED if refused else Status.ERROR), str(error)
    return status, None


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


def _set_aside(images: list[tuple[Path, str]]) -> None:
    for path, why in images:
        warn(f"Set aside {path}: {why}")


def report_enrolment(store: Store, done: Enrolment, *, guided: bool = False) -> None:
    _set_aside(done.set_aside)
    added = any(palm.added for palm in done.palms)
    new = sum(palm.is_new for palm in done.palms)
    total = len(palms_of(store, done.person.id))
    verb = "Enrolled" if new == total else "Updated" if added else "Already enrolled:"
    say(f"{verb} {done.person}: {'; '.join(map(_describe, done.palms))}")
    if done.was_erased:
        warn("  Someone of this name was erased. If these are their old images, erase them again.")
    if new and total == 2 and not guided:
        warn(
            f"  Taken as {done.person.name}'s two hands. Both will match: "
            "if one is not theirs, use `palmgate people remove-palm`."
        )
    if added and any(palm.total < ADVISED_IMAGES for palm in done.palms):
        warn(f"  Give {done.person.name} more images: {ADVISED_IMAGES} to 5 a hand work best.")


def _describe(palm: PalmChange) -> str:
    images = count(palm.total, "image")
    if palm.is_new or palm.replaced:
        return f"palm {palm.number} {'replaced ' if palm.replaced else ''}from {images}"
    return f"palm {palm.number} has {images} ({palm.added} new)"
