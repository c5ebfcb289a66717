"""Events in plain words, for people. Programs read the events themselves."""

import re
from typing import Any

from tools.logs.lines import Event
from tools.logs.store import told_gap

TERMS = {
    "no_match": "not recognised",
    "ambiguous": "passed as two people",
    "too_brief": "hand gone too soon",
    "back": "the back of a hand",
    "unanswered": "a screen or a lamp",
    "print": "a print of a palm",
    "doubtful": "not surely skin",
    "unsteady": "hand moved",
    "ring_unproved": "reader not self-tested",
    "removed": "just removed",
    "refusals": "many unknown palms or prints",
    "clock_untrusted": "the clock is not trusted",
    "capturing": "an enrolment was under way",
    "pin": "PIN",
    "mode": "not taken in this mode",
    "other_person": "not the first factor's owner",
    "too_many_tries": "too soon after wrong ones",
    "guessing": "many wrong PINs or unknown cards",
    "first_in": "waiting for the first member",
    "locked_today": "closed for the rest of today",
}


def term(word: object) -> str:
    return TERMS.get(str(word), str(word).replace("_", " "))


def without_commands(text: str) -> str:
    """A door's own words for a fault end in a command, which is for someone at its terminal."""
    return re.sub(r": run `[^`]*`[^.]*", "", text)


def describe(event: Event) -> str:
    """What happened. An event of a later release is called by its kind."""
    keys: dict[str, Any] = event
    match keys:
        case {"kind": "presentation", "decision": _}:
            return _decision(keys)
        case {"kind": "credential", "credential": what, "decision": _}:
            detail = f" ({keys['detail']})" if keys.get("detail") else ""
            return f"{term(what)} {_decision(keys)}{detail}"
        case {"kind": "schedule", "unlocked": unlocked}:
            return "unlocked by the schedule" if unlocked else f"locked: {term(keys.get('reason'))}"
        case {"kind": "input" | "panel" | "keypad_link", "event": what}:
            return term(what)
        case {"kind": "alarm", "alarm": what, "raised": raised}:
            return f"alarm {'raised' if raised else 'ended'}: {term(what)}"
        case {"kind": "fault", "fault": "gallery", "raised": False}:
            return "its list of people is in order"
        case {"kind": "fault", "fault": "gallery", "detail": str() as detail}:
            return f"a fault in its list of people: {detail}"
        case {"kind": "fault", "fault": what, "raised": raised}:
            return f"{term(what)}: {keys.get('detail') or 'failed' if raised else 'in order again'}"
        case {"kind": "start", "version": version}:
            return f"started, version {version}" + ", state lost" * bool(keys.get("memory_lost"))
        case {"kind": "stop"}:
            return "stopped"
        case {"kind": "gallery", "gallery": number, "people": people}:
            size = "1 person" if people == 1 else f"{people} people"
            unsaved = ", not saved" * (keys.get("saved") is False)
            return f"updated to {size} (gallery {number}){unsaved}"
        case {"kind": "gallery_refused", "detail": detail}:
            return str(detail)
        case {"kind": "revocation", "revoked": revoked}:
            many = f"{keys['count']} people " if keys.get("count") else ""
            return many + ("revoked" if revoked else "reinstated")
        case {"kind": "captured", "images": images}:
            return f"images taken for an enrolment: {images}"
        case {"kind": "undelivered", "output": output}:
            return f"the grant did not reach the {'access panel' if output == 'osdp' else output}"
        case {"kind": "gap"}:
            return told_gap(event)
        case {"kind": "command"}:
            return _command(keys)
    return term(keys["kind"])


def _decision(keys: dict[str, Any]) -> str:
    reason = f": {term(keys['reason'])}" if keys.get("reason") else ""
    return term(keys["decision"]) + reason + " (observed only)" * bool(keys.get("observe_only"))


def _command(keys: dict[str, Any]) -> str:
    match keys:
        case {"command": "lockdown", "on": on}:
            return "lockdown" if on else "end of the lockdown"
        case {"command": "lock-today", "on": on}:
            return "locked for the rest of today" if on else "back to the schedule"
        case {"command": "hold-open", "seconds": int() | float() as seconds}:
            return f"hold open for {seconds / 60:.3g} min" if seconds else "end of the hold"
        case {"command": "unlock"}:
            return "told to unlock"
        case {"command": "capture"}:
            return "an enrolment began"
        case {"command": "pair" | "rekey"}:
            return "paired with a site's key"
    return term(keys.get("command")).replace("-", " ")
