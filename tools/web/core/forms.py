"""Showing a page again after its form has failed, with the cause and all that was typed."""

from dataclasses import dataclass
from urllib.parse import unquote

from starlette.datastructures import FormData
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from tools.web.core.problems import Problem

CONNECTION = ("type", "asgi", "http_version", "scheme", "server", "client")


@dataclass(frozen=True)
class Submission:
    """A form as it was sent, without its files."""

    page: str  # the address of the page that held it
    form: str  # which of that page's forms it is
    values: dict[str, list[str]]

    @classmethod
    def of(cls, sent: FormData) -> "Submission | None":
        values: dict[str, list[str]] = {}
        for name, value in sent.multi_items():
            if isinstance(value, str):
                values.setdefault(name, []).append(value)
        if not (page := local_path(values.get("_page", [""])[0])):
            return None
        return cls(page, values.get("_form", [""])[0], values)


@dataclass(frozen=True)
class Failure:
    submission: Submission
    problem: Problem


def local_path(address: str) -> str | None:
    """The address, if it is a path on this server that no browser would read as another's."""
    is_path = address.startswith("/") and not address.startswith(("//", "/\\"))
    return address if is_path and address.isascii() and address.isprintable() else None


class FormAgain(Response):
    """Answers with the page that held the form, by asking the application for it."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(status_code=failure.problem.status)
        self.failure = failure

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, _, query = self.failure.submission.page.partition("?")
        asked = {key: scope[key] for key in CONNECTION if key in scope} | {
            "method": "GET",
            "path": unquote(path),
            "raw_path": path.encode(),
            "query_string": query.encode(),
            "headers": [one for one in scope["headers"] if not one[0].startswith(b"content-")],
            "state": {"failure": self.failure},
        }

        async def send_as_failed(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == 200:
                message["status"] = self.status_code
            await send(message)

        await scope["app"](asked, receive, send_as_failed)
