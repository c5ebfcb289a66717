"""A console to try: the demo's building, with an admin who needs no password."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tools.common.progress import Feedback
from tools.demo.building import Building, open_building
from tools.demo.building import Caller as Caller
from tools.services.actor import open_site
from tools.services.console import accounts
from tools.services.console.accounts import Account
from tools.services.console.passwords import new_secret


@dataclass(frozen=True)
class Demo:
    building: Building
    admin: Account
    secret: str  # of the link that signs the admin in


@contextmanager
def open_demo(feedback: Feedback) -> Iterator[Demo]:
    with open_building(feedback) as building, open_site(building.site, "demo", feedback) as actor:
        yield Demo(
            building, accounts.add_first_admin(actor, "Demo Admin", new_secret()), new_secret()
        )
