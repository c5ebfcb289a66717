"""What the words in a column of statuses, or of yes and no, say about a person."""

import re
from enum import StrEnum

from anyascii import anyascii

from tools.common.names import fold

BLANK = {"", "-", "--", "–", "—", "n/a", "na", "null", "nan"}
YES = re.compile(
    "true|yes|y|t|-?1|x|on|ja|j|wahr|oui|vrai|s[iíì]|sim|vero|verdadei?ro|waar|san[td]|tak|prawda"
    "|ano|igen|kyllä|evet|да|истина|是|はい|[✓✔☑✅]\ufe0f?"
)
NO = re.compile(
    "false|no|n|f|0|off|nein|falsch|non|faux|n[ãa]o|falso|nee|onwaar|ne[ij]?|falskt?|nie|fałsz"
    "|nem|ei|hayır|нет|ложь|否|いいえ|[✗✘☐❌]"
)


class Status(StrEnum):
    """From the mildest to the strictest."""

    ACTIVE = "active"
    NOTICE = "notice"  # still here, and going on a day that the row ought to give
    LEAVING = "leaving"  # admitted until a last day that is still to come, and otherwise revoked
    REVOKED = "revoked"


# All of these are matched against `plain` text.
GONE = (
    r"revoked|in ?active|(not|non|un) ?(active|employed)|terminated|termed|left|former|dismissed"
    r"|ex (employee|staff|member)|fired|laid off|deceased|separated|withdrawn|suspended|disabled"
    r"|deactivated|deprovisioned|blocked|barred|banned|expired|deleted|archived|offboarded|exited"
    r"|ausgetreten|ausgeschieden|entlassen|freigestellt|inaktiv|deaktiviert|gesperrt|verstorben"
    r"|inacti(f|ve|vo|va|ef)|inativ[oa]|inattiv[oa]|suspendue?|licenciee?|desactivee?|sortie?"
    r"|suspendid[oa]|despedid[oa]|bloquead[oa]|cesad[oa]|cessat[oa]|sospes[oa]|licenziat[oa]"
    r"|desligad[oa]|demitid[oa]|uit dienst|geblokkeerd|ontslagen|nieaktywn[ya]|zwolnion[ya]"
)
LEAVING = r"resigned|resignation|retired|leaver|gekundigt|demissionnaire|dimissionari[oa]"
_GONE, _LEAVING = re.compile(rf"({GONE})\b"), re.compile(rf"({LEAVING})\b")
_NOTICE = re.compile(r"\b(notice|leaving|offboarding|retiring)\b")
_HERE = re.compile(
    r"((active|current|employed|employee|staff|enabled|new|hired?|starter|pending|probation(ary)?"
    r"|(full|part) ?time|permanent|temporary|contractor|intern|regular|casual|seasonal|fixed term"
    r"|onboarding|pre ?(hire|boarding)|future|invited|working"
    r"|on|(un)?paid|parental|maternity|paternity|sick|leave|of absence"
    r"|notice|serving|period|leaving|offboarding|retiring"
    r"|aktiv|elternzeit|actif|activo|activa|actief|in dienst|attiv[oa]|ativ[oa]|aktywn[ya])\b ?)+"
)


def plain(text: str) -> str:
    """In lower case, in Latin letters without accents, and with spaces for punctuation."""
    return " ".join(re.findall(r"[a-z0-9]+", anyascii(text).lower()))


def status_of(text: str) -> Status | None:
    """None for a word that is not known: taken as "active", it could leave a leaver in."""
    words = plain(text)
    if _GONE.match(words):
        return Status.REVOKED
    if _LEAVING.match(words):
        return Status.REVOKED if _GONE.search(words) else Status.LEAVING
    if _HERE.fullmatch(words):
        return Status.NOTICE if _NOTICE.search(words) else Status.ACTIVE
    return None


def flag_of(text: str) -> bool | None:
    word = fold(text).removesuffix(".0")
    return True if YES.fullmatch(word) else False if NO.fullmatch(word) else None


def is_blank(text: str) -> bool:
    return len(text) < 5 and fold(text) in BLANK
