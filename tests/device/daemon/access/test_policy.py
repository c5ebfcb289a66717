import subprocess
import sys
from dataclasses import replace
from datetime import date, datetime

import pytest

from device.daemon.access.policy import DoorState, Outcome, Recognition, Rights, Verdict, decide
from device.formats.members import Terms
from device.formats.rules import DoorRules, Mode

MEMBER, NOON = Recognition(7), datetime.fromisoformat("2030-06-04 12:00")
ALWAYS, EXPIRED = Rights(Terms(card=255)), Rights(Terms(last_day=date(2030, 6, 3)))
RELAY, PANEL = DoorState(), DoorState(largest_card=255)
WORST = DoorState(tampered=True, revocations_lost=True, lockdown=True, capturing=True)
REFUSALS = {  # where several reasons hold, the first of this list is given
    "no_match": (Recognition(None), ALWAYS, NOON, RELAY),
    "ambiguous": (Recognition(None, ambiguous=True), ALWAYS, NOON, WORST),
    "revoked": (MEMBER, Rights(None, revoked=True), NOON, WORST),
    "removed": (MEMBER, Rights(None), NOON, WORST),
    "tamper": (MEMBER, EXPIRED, NOON, WORST),
    "revocations_lost": (MEMBER, EXPIRED, NOON, replace(WORST, tampered=False)),
    "lockdown": (MEMBER, EXPIRED, NOON, DoorState(lockdown=True, capturing=True)),
    "capturing": (MEMBER, EXPIRED, NOON, DoorState(capturing=True)),
    "clock_untrusted": (MEMBER, EXPIRED, None, PANEL),
    "expired": (MEMBER, EXPIRED, NOON, PANEL),
    "outside_hours": (MEMBER, Rights(Terms(hours=())), NOON, PANEL),
    "no_card": (MEMBER, Rights(Terms()), NOON, PANEL),
    "card_too_large": (MEMBER, Rights(Terms(card=256)), NOON, PANEL),
}


@pytest.mark.parametrize("time", [NOON, None])
@pytest.mark.parametrize("door", [RELAY, PANEL])
def test_a_member_with_no_limits_is_let_in_whatever_the_clock_says(time, door):
    assert decide(MEMBER, ALWAYS, time, door) == Verdict(Outcome.GRANTED, card=255)


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("reason", REFUSALS)
def test_each_refusal_has_its_reason_and_asks_for_no_second_factor(reason, mode):
    *facts, door = REFUSALS[reason]
    verdict = decide(*facts, replace(door, rules=DoorRules(mode=mode)))
    assert verdict == Verdict(Outcome.REFUSED, reason)


def test_a_palm_alone_is_not_granted_where_a_second_factor_is_needed():
    verdict = decide(MEMBER, ALWAYS, NOON, DoorState(rules=DoorRules(mode=Mode.PALM_AND_PIN)))
    assert verdict.outcome is Outcome.AWAITING_SECOND_FACTOR


def test_a_site_can_import_it_without_linux_hardware_or_kernels():
    blocked = ["numba", "fcntl", "lgpio", "osdp", "picamera2", "cv2", "onnxruntime"]
    block = f"import sys; sys.modules.update(dict.fromkeys({blocked}))"
    code = f"{block}; import device.daemon.access.opening_hours"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
