"""What needs attention at a door, and what to do about it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tools.common.errors import Notice, Remedy
from tools.fleet import concerns
from tools.fleet.kept_session import Report
from tools.fleet.states import SyncState
from tools.logs.words import without_commands
from tools.services.alerts.kinds import KINDS
from tools.services.live.views import Concern, Connection, DoorView
from tools.services.live.withdrawals import Unconfirmed
from tools.site.db.store import Store

INSTALLER = "Ask your installer to look at it."
CLEAR = "then clear the alarm"
ALARM_ADVICE = {
    "forced_open": "Go and see who came in. The alarm ends a minute after the door is shut.",
    "held_open": "Shut the door, or hold it open from here if it is meant to be open.",
    "tamper": f"Look at the reader and close its housing, {CLEAR}.",
    "keypad_tamper": f"Look at the keypad and its wires, {CLEAR}.",
    "refusals": f"See who is at the door. If it is a member, enrol them again, {CLEAR}.",
    "guessing": f"See who is at the door, {CLEAR}.",
}
PRINT = "See who is at the door. The field report says whose palm it showed."
RETURNS = "It is sent by itself as soon as the door answers."
STICK = "Take a USB stick with the latest changes to this door."


def of_door(
    store: Store,
    view: DoorView,
    report: Report,
    lacking: Unconfirmed,
    problems: Sequence[Notice],
    saw_print: bool,
) -> list[Concern]:
    """The urgent ones first. `problems` are those of the last push."""
    door = view.door

    def concern(kind: str, notice: Notice, advice: str, *, urgent: bool = False) -> Concern:
        text = without_commands(notice.text).rstrip(".")
        text = f"{text[:1].upper()}{text[1:]}."
        return Concern(kind, door.name, text, advice, urgent, notice.remedy, notice.facts)

    def found() -> Iterator[Concern]:
        # What a door last said still stands while it is offline: its cable may have been cut.
        for alarm in view.status.alarms if view.status else ():
            words = Notice(concerns.ALARMS.get(alarm, alarm.replace("_", " ")))
            yield concern(alarm, words, ALARM_ADVICE.get(alarm, INSTALLER), urgent=True)
        if lacking.lockdown:
            advice = RETURNS if door.address else "Lock it down at the door."
            missed = Notice("it has not confirmed the lockdown")
            yield concern("lockdown", missed, advice, urgent=True)
        if admits := concerns.may_admit(store, door, lacking.may_admit):
            advice = RETURNS if door.address else STICK
            yield concern("revocation", Notice(admits.text), advice, urgent=True)
        if saw_print:
            yield concern("print", Notice(KINDS["print"].begun), PRINT)
        if view.connection is Connection.OFFLINE and report.offline:
            why = replace(report.offline, text=f"it is offline: {report.offline.text}")
            advice = "Check its power and its network. If it has power, it goes on deciding alone."
            yield concern("offline", why, advice)
        if view.status and view.connection is not Connection.OFFLINE:
            if cause := concerns.out_of_service(view.status):
                unused = not view.status.latest_gallery and view.status.faults.keys() <= {"gallery"}
                is_due = unused and door.address and not problems
                advice = "It is sent its list of people by itself." if is_due else INSTALLER
                stopped = Notice(f"its reader is out of service: {cause}")
                yield concern("out_of_service", stopped, advice, urgent=not unused)
            for name, detail in view.status.faults.items():
                if detail not in (cause or ""):
                    yield concern("fault", Notice(f"it has a {name} fault: {detail}"), INSTALLER)
        if view.connection is Connection.ONLINE:
            for problem in dict.fromkeys(problems):
                yield concern("push", problem, INSTALLER)
        elif view.connection is Connection.NO_NETWORK and view.sync is SyncState.STALE:
            yield concern("push", Notice("it lacks the latest changes", Remedy.SEND_STICK), STICK)
        if report.unstored:
            waiting = Notice(f"its events are not being stored: {report.unstored}")
            yield concern("log", waiting, "They wait at the door until that is put right.")
        for fault in report.log_faults[:1]:
            yield concern("log", Notice(f"its log is not whole: {fault}"), INSTALLER)

    return sorted(found(), key=lambda one: not one.urgent)
