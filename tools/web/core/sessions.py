"""Who is signed in, and how often someone may try. Both are kept in memory only."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from math import ceil

from tools.common.errors import BusyError
from tools.common.names import fold
from tools.services.console.accounts import Account
from tools.services.console.passwords import digest, new_secret
from tools.web.core.problems import Message

IDLE = 3600  # seconds without a request, after which a session ends
LONGEST = 12 * 3600
MOST_PER_ACCOUNT = 20
WINDOW = 15 * 60  # seconds for which a failed login counts
# The limit for a name from everywhere is high, so that one computer cannot lock its owner out.
MOST_FAILURES = {"name and address": 5, "address": 30, "name": 100}


@dataclass
class Session:
    account: Account  # as it was at login: the session ends if its password changes
    began: float
    used: float
    ended: bool = False
    csrf: str = field(default_factory=new_secret)
    messages: deque[Message] = field(default_factory=lambda: deque(maxlen=50))  # for the next page


class Sessions:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self._open: dict[bytes, Session] = {}
        self._lock = threading.Lock()

    def begin(self, account: Account) -> tuple[Session, str]:
        """Returns the session and the value of its cookie."""
        secret, session = new_secret(), Session(account, self.clock(), self.clock())
        with self._lock:
            own = [one for one in self._open.values() if one.account.id == account.id]
            for oldest in own[: 1 - MOST_PER_ACCOUNT]:
                oldest.ended = True
            self._open = {key: one for key, one in self._open.items() if self._is_open(one)}
            self._open[digest(secret)] = session
        return session, secret

    def find(self, secret: str) -> Session | None:
        session = self._open.get(digest(secret))
        return session if session and self.renew(session) else None

    def renew(self, session: Session) -> bool:
        """Count the session as used now. Returns False if it has ended."""
        if is_open := self._is_open(session):
            session.used = self.clock()
        return is_open

    def _is_open(self, session: Session) -> bool:
        now = self.clock()
        return not session.ended and now - session.used < IDLE and now - session.began < LONGEST


class LoginLimit:
    """An attempt counts as failed until it succeeds, so attempts made at once gain nothing."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self._failures: list[tuple[float, bytes, str]] = []
        self._lock = threading.Lock()

    def attempt(self, name: str, address: str) -> None:
        now, who = self.clock(), digest(fold(name))
        with self._lock:
            self._failures = recent = [one for one in self._failures if now - one[0] < WINDOW]
            times = {
                "name and address": [at for at, *by in recent if by == [who, address]],
                "address": [at for at, _, origin in recent if origin == address],
                "name": [at for at, tried, _ in recent if tried == who],
            }
            if full := [at[0] for kind, at in times.items() if len(at) >= MOST_FAILURES[kind]]:
                minutes = ceil((max(full) + WINDOW - now) / 60)
                raise BusyError(f"too many wrong passwords: try again in {minutes} min")
            recent.append((now, who, address))

    def succeed(self, name: str, address: str) -> None:
        by = digest(fold(name)), address
        with self._lock:
            self._failures = [one for one in self._failures if one[1:] != by]
