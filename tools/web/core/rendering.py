"""The templates, and what their components need to know about the page being made."""

import re
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, tzinfo
from functools import cache
from itertools import count
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.datastructures import URL
from starlette.requests import Request

from tools.web.core.forms import Failure
from tools.web.core.problems import Message, sentence, worded

FOLDER = Path(__file__).parents[1]


@dataclass
class View:
    request: Request
    csrf: str = ""
    zone: Callable[[], tzinfo] = lambda: UTC
    messages: list[Message] = field(default_factory=list)
    failed: Failure | None = None  # only while the form that failed is being written
    failure_shown: bool = False
    _numbers: "count[int]" = field(default_factory=count)

    @property
    def failure(self) -> Failure | None:
        """Of the form that was just sent from this page."""
        return getattr(self.request.state, "failure", None)

    @property
    def here(self) -> str:
        """The address that shows this page again."""
        scope = self.request.scope
        if sent := getattr(self.request.state, "submission", None):
            return str(sent.page)
        query = quote(scope["query_string"], safe="%&=+")
        return quote(scope["path"]) + (f"?{query}" if query else "")

    def link(self, **changes: object) -> str:
        """This page's address with other query parameters. None takes one away."""
        given = {name: value for name, value in changes.items() if value is not None}
        return str(URL(self.here).remove_query_params(list(changes)).include_query_params(**given))

    def enter_form(self, key: str) -> str:
        failure = self.failure
        self.failed = failure if failure and failure.submission.form == key else None
        return ""

    def show_failure(self) -> Message:
        """For the form that failed. Otherwise the top of the page shows it."""
        assert self.failed
        self.failure_shown = True
        return self.failed.problem.for_page()

    def leave_form(self) -> str:
        self.failed = None
        return ""

    def typed(self, name: str, saved: object = None) -> str:
        """What a field shows: what was typed into it if its form has failed, or else `saved`."""
        if self.failed and (values := self.failed.submission.values.get(name)):
            return values[0]
        return "" if saved is None else str(saved)

    def ticked(self, name: str, value: object, saved: bool) -> bool:
        if self.failed:
            return str(value) in self.failed.submission.values.get(name, [])
        return bool(saved)

    def error(self, name: str) -> str | None:
        return self.failed.problem.fields.get(name) if self.failed else None

    @property
    def is_stale(self) -> bool:
        return self.failed is not None and self.failed.problem.error == "stale"

    def new_id(self) -> str:
        return f"field-{next(self._numbers)}"


_view: ContextVar[View] = ContextVar("view")


def render(template: str, view: View, context: Mapping[str, object]) -> str:
    mark = _view.set(view)
    try:
        return _environment().get_template(template).render(context)
    finally:
        _view.reset(mark)


def compile_templates() -> None:
    """Otherwise the first request for each page waits for its own."""
    for name in _environment().list_templates():
        _environment().get_template(name)


def when(moment: datetime | str | float) -> str:
    """A moment in the site's time, such as "Today 14:05" or "3 Mar 2030, 14:05"."""
    if isinstance(moment, str):
        moment = datetime.fromisoformat(moment)
    elif not isinstance(moment, datetime):
        moment = datetime.fromtimestamp(moment, UTC)
    zone = _view.get().zone()
    local = moment.astimezone(zone) if moment.tzinfo else moment
    ago = (datetime.now(zone).date() - local.date()).days
    named = {0: "Today", 1: "Yesterday"}.get(ago, f"{day(local)},")
    return f"{named} {local:%H:%M}"


def day(value: date) -> str:
    return f"{value.day} {value:%b %Y}"


def day_or_minute(shown: str) -> str:
    """From "YYYY-MM-DD", which may be followed by a time of day."""
    first, _, minute = shown.partition(" ")
    return day(date.fromisoformat(first)) + f", {minute}" * bool(minute)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def initials(name: str) -> str:
    letters = re.findall(r"(?<!\S)\W*(\w)", name)
    return "".join(letters[:1] + letters[1:][-1:]).upper()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "when": when,
        "day": day,
        "day_or_minute": day_or_minute,
        "counted": counted,
        "capitalize_first": lambda text: text[:1].upper() + text[1:],
        "options": lambda values: [(value, value) for value in values],
        "initials": initials,
        "sentence": sentence,
        "worded": worded,
    }
    environment.globals["view"] = _view.get
    environment.globals["ui"] = environment.get_template("components.html").module
    return environment
