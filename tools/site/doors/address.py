"""A door's network address, as ssh takes it."""

import re
from dataclasses import dataclass
from pathlib import Path

from tools.common.errors import InvalidError

SOCKET = "socket:"  # and a path: a daemon on this computer. `parse_address` refuses it.
# No part can begin with a dash, or hold what a shell in the user's ProxyCommand would expand.
ADDRESS = re.compile(
    r"""(?:ssh://)? (?:(?P<user>\w[\w.-]*)@)?
    (?: (?:(?P<name>\w[\w.-]*) | \[(?P<bracketed>[\da-f:.]+(?:%\w+)?)\]) (?::(?P<port>\d{1,5}))?
      | (?P<ipv6>[\da-f]*:[\da-f]*:[\da-f:.]*(?:%\w+)?) )""",
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)


@dataclass(frozen=True)
class Login:
    host: str
    user: str | None = None
    port: int | None = None
    key: Path | None = None  # offered in place of the agent's keys


def parse_address(address: str) -> Login:
    found = ADDRESS.fullmatch(address)
    if not found or not 0 < int(found["port"] or 22) < 1 << 16:
        raise InvalidError(
            f"{address} is not an address: give user@host, user@host:port, "
            "or a Host of your ssh config"
        )
    host = found["name"] or found["bracketed"] or found["ipv6"]
    return Login(host, found["user"], int(found["port"]) if found["port"] else None)
