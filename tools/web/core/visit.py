"""One request: who makes it, the site opened in their name, and the ways to answer them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from zoneinfo import ZoneInfo

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from tools.common.errors import Notice
from tools.common.roles import Permit, Role
from tools.services import doors
from tools.services.actor import Actor
from tools.services.console import accounts, tokens
from tools.web.core import rendering
from tools.web.core.console import Console
from tools.web.core.forms import Failure, FormAgain, Submission
from tools.web.core.jobs import Job, Notes
from tools.web.core.problems import Message, Tone, worded
from tools.web.core.sessions import Session

QUICK = 0.3  # seconds: work that is done by then needs no progress page


@dataclass(frozen=True)
class User:
    name: str  # as the audit trail has it
    role: Role
    session: Session | None = None
    token: int | None = None

    @property
    def key(self) -> str:
        """Unlike a name, it is never given to someone else."""
        return f"account {self.session.account.id}" if self.session else f"token {self.token}"


def user_of(actor: Actor, session: Session) -> User | None:
    """The account is read afresh, so a change made by a command counts at once."""
    account = accounts.by_id(actor, session.account.id)
    if account is None or account.password_hash != session.account.password_hash:
        return None
    return User(account.name, account.role, session)


@dataclass
class Visit:
    request: Request
    console: Console
    actor: Actor  # it is closed when the route returns, so a stream opens its own
    user: User | None  # None only on a page that anyone may see
    notes: Notes
    submission: Submission | None = None

    @cached_property
    def zone(self) -> ZoneInfo:
        return doors.time_zone(self.actor)

    @property
    def signed_in(self) -> User:
        assert self.user, "this route is open to anyone"
        return self.user

    def can(self, permit: Permit) -> bool:
        return self.user is not None and self.actor.can(permit)

    def is_still_signed_in(self) -> bool:
        """A stream asks this now and then, and ends if not. It reads the database."""
        user = self.signed_in
        with self.console.open_site(user.name) as actor:
            if user.session:
                return self.console.sessions.renew(user.session) and bool(
                    user_of(actor, user.session)
                )
            return user.token is not None and tokens.by_id(actor, user.token) is not None

    def tell(self, what: str | Notice | Message, tone: Tone | None = None) -> None:
        """Show something on the next page. A text is good news, and a notice is a warning."""
        if isinstance(what, str):
            what = Message(tone or "ok", what)
        self.notes.notes.append(what if isinstance(what, Message) else worded(what, tone or "warn"))

    def page(self, template: str, /, status: int = 200, **context: object) -> HTMLResponse:
        session = self.user and self.user.session
        messages = []
        # A page that refreshes itself in the background must not use up another page's messages.
        if session and "x-refresh" not in self.request.headers:
            messages = list(session.messages)
            session.messages.clear()
        view = rendering.View(
            request=self.request,
            csrf=session.csrf if session else "",
            zone=lambda: self.zone,
            messages=[*messages, *self.notes.notes],
        )
        can = {permit.name.lower(): self.can(permit) for permit in Permit}
        shared = {"visit": self, "user": self.user, "can": can}
        return HTMLResponse(rendering.render(template, view, shared | context), status)

    def redirect(self, to: str, message: str | None = None) -> Response:
        """End a form that has succeeded."""
        self._pass_on([Message("ok", message)] if message else [])
        return RedirectResponse(to, 303)

    def form_again(self, failure: Failure) -> Response:
        self._pass_on([])
        return FormAgain(failure)

    def _pass_on(self, first: list[Message]) -> None:
        if self.user and self.user.session:
            self.user.session.messages.extend([*first, *self.notes.notes])

    def back(self, message: str | None = None, *, otherwise: str = "/") -> Response:
        """Redirect to the page that held the form."""
        return self.redirect(self.submission.page if self.submission else otherwise, message)

    def start_job(
        self,
        title: str,
        work: Callable[[Actor], object],
        then: str = "/",
        *,
        can_stop: bool = False,
    ) -> Job:
        """`work` gets an actor of its own. Read any upload before, as it closes with the route."""
        user, console = self.signed_in, self.console
        job = Job(title, user.key, then, self.submission, can_stop=can_stop)

        def run() -> object:
            with console.open_site(user.name, job) as actor:
                return work(replace(actor, role=user.role))

        return console.jobs.start(job, run)

    def watch(self, job: Job) -> Response:
        """Go to the job's progress page, which goes on to its `then`."""
        job.finished.wait(QUICK)
        return self.redirect(f"/jobs/{job.id}")

    def job(self, job_id: str) -> Job:
        """Only whoever started a job can find it."""
        return self.console.jobs.find(job_id, self.signed_in.key)
