"""The sudo password: asked for once, and held in memory alone."""

from collections.abc import Iterator

from tools.common.progress import Feedback

TRIES = 3


class Installer(Feedback):
    """Whoever runs the command. This one has no answers."""

    def secret(self, question: str) -> str | None:
        return None


class Passwords:
    def __init__(self, installer: Installer) -> None:
        self.installer = installer
        self.right: str | None = None  # the last that a door took

    def guesses(self, question: str) -> Iterator[str]:
        """Ask for the next only if this one is wrong. Doors often share a password."""
        if self.right:
            yield self.right
        for attempt in range(TRIES):
            if not (password := self.installer.secret("Wrong. " * bool(attempt) + question)):
                return
            yield password
