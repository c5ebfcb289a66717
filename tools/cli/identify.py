"""`palmgate identify`."""

import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from device.pipeline.retry import RetryError
from tools.cli.options import Cropped, Json, Status, open_site
from tools.cli.terminal import Terminal, loading, say
from tools.common.errors import SiteError
from tools.common.images import ImageError, is_clutter, read_image

if TYPE_CHECKING:
    from tools.site.palms.search import Search

STATUS = {
    "match": Status.DONE,
    "no_match": Status.REFUSED,
    "retry": Status.REFUSED,
    "error": Status.ERROR,
}


@dataclass(frozen=True)
class Line:
    """The JSON contract, key for key."""

    image: str
    decision: str
    person: str | None = None
    candidate: str | None = None
    score: float | None = None
    reason: str | None = None
    ms: float | None = None


def identify(
    context: typer.Context,
    images: Annotated[list[str], typer.Argument(metavar="IMAGE", help="Images of one hand each.")],
    cropped: Cropped = False,
    as_json: Json = False,
) -> None:
    """Say whose palm each image shows.

    Exits with 0 if all matched, 1 if some did not, and 2 on any error.

    Example: palmgate identify --json visitor.jpg
    """
    store = open_site(context)
    images = [image for image in images if not is_clutter(Path(image))]
    if not images:
        raise SiteError("no images were given, only files that systems leave in folders")
    with loading():
        from tools.site.palms.search import Search
    terminal = Terminal()
    search = Search(store, terminal)
    status = Status.DONE
    for image in terminal.track(images, "Identifying"):
        line, words = examine(search, image, cropped)
        try:
            say(json.dumps(asdict(line)) if as_json else f"{image}: {words}")
        except BrokenPipeError:  # left to typer it would exit with 1, which means "no match"
            raise typer.Exit(Status.ERROR) from None
        status = max(status, STATUS[line.decision])
    raise typer.Exit(status)


def examine(search: "Search", image: str, cropped: bool) -> tuple[Line, str]:
    """The outcome for one file, for programs and in words."""
    from device.pipeline.frame import to_frame
    from device.pipeline.match.model import ModelError

    try:
        pixels = read_image(image)
    except ImageError as error:
        return Line(image, "error", reason=str(error)), f"error: {error}"
    search.refresh()
    started = time.perf_counter()
    try:
        answer = search.identify(search.extractor.extract(to_frame(pixels), cropped=cropped))
    except RetryError as retry:
        reason = str(retry.reason)
        return Line(image, "retry", reason=reason, ms=_ms_since(started)), f"retry: {reason}"
    except ModelError as error:
        return Line(image, "error", reason=str(error)), f"error: {error}"
    ms = _ms_since(started)
    if answer.candidate is None or answer.score is None:
        return Line(image, "no_match", ms=ms), "no match"
    name, score = answer.candidate.name, round(float(answer.score), 3)
    if answer.matched:
        return Line(image, "match", name, name, score, ms=ms), f"match: {name} (score {score:.1f})"
    words = f"no match: {name} is revoked" if answer.revoked else f"no match (score {score:.1f})"
    return Line(image, "no_match", None, name, score, ms=ms), words


def _ms_since(started: float) -> float:
    return round(1000 * (time.perf_counter() - started), 1)
