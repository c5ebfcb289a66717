"""What personnel systems call someone who works here, and someone who no longer does."""

import re

from tools.common.errors import SiteError
from tools.common.names import fold

_GONE = re.compile(
    r"(revoked|inactive|not active|terminated|left|leaver|former|resigned|retired|dismissed"
    r"|deceased|separated|withdrawn|suspended|disabled|deactivated|blocked|expired"
    r"|ausgetreten|ausgeschieden|inaktiv|gesperrt|inactif|inactivo|inactief)\b"
)
_HERE = re.compile(
    r"((active|current|employed|employee|staff|enabled|new|hire|starter|pending|probation"
    r"|(full|part)[- ]?time|permanent|temporary|contractor|intern"
    r"|on|(un)?paid|parental|maternity|paternity|sick|leave|of absence|notice"
    r"|aktiv|elternzeit|actif|activo|activa|actief)\b\W*)+"
)


def has_left(status: str) -> bool:
    """A word that is not known is refused: taken as "active", it would leave a leaver in."""
    if _GONE.match(fold(status)):
        return True
    if _HERE.fullmatch(fold(status)):
        return False
    raise SiteError(f'"{status}" does not say whether they have left: write active or revoked')
