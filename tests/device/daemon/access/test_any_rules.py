"""What must hold under every combination of rules."""

from datetime import datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from device.daemon.access.factors import Factors
from device.daemon.access.opening_hours import Circumstances, why_locked
from device.daemon.access.policy import (
    Credential,
    DoorState,
    Outcome,
    Recognition,
    Rights,
    Shown,
    decide,
    required,
)
from device.formats.members import DAY, HOLIDAY, Terms
from device.formats.rules import DoorRules, Mode

TIMES = st.datetimes(datetime(2030, 6, 3), datetime(2030, 6, 6))
DAYS, MODES, CREDENTIALS = TIMES.map(datetime.date), *map(st.sampled_from, (Mode, Credential))
MINUTES = st.integers(0, HOLIDAY + DAY)
HOURS = st.just(((0, HOLIDAY + DAY),)) | st.lists(st.tuples(MINUTES, MINUTES), max_size=3)
RULES = st.builds(
    DoorRules,
    holidays=st.lists(DAYS, max_size=2),
    schedule=HOURS,
    first_in=st.booleans(),
    mode=MODES,
    timed_modes=st.lists(st.tuples(HOURS, MODES), max_size=2),
)
TERMS = st.builds(
    Terms,
    card=st.none() | st.just(5),
    first_day=st.none() | DAYS | TIMES,
    last_day=st.none() | DAYS | TIMES,
    hours=st.none() | HOURS,
    visitor=st.booleans(),
)
PEOPLE, LOCAL = st.integers(1, 2), st.none() | TIMES
EARLIER = st.none() | st.builds(Shown, PEOPLE, st.frozensets(CREDENTIALS, min_size=1))
SEEDED = settings(derandomize=True, deadline=None, max_examples=200)


@SEEDED
@given(RULES, TERMS, LOCAL, EARLIER, st.none() | st.just(255), st.none() | DAYS)
def test_nobody_passes_who_is_revoked_or_in_a_lockdown(rules, terms, local, earlier, panel, day):
    for revoked, lockdown in ((True, False), (False, True), (True, True)):
        door = DoorState(lockdown=lockdown, largest_card=panel, rules=rules)
        for credential in Credential:
            who = Recognition(1, credential=credential)
            verdict = decide(who, Rights(terms, revoked), local, door, earlier)
            assert verdict.outcome is Outcome.REFUSED
        assert not lockdown or why_locked(local, door, Circumstances(first_in_day=day))


@SEEDED
@given(RULES, LOCAL, st.lists(st.tuples(PEOPLE, CREDENTIALS, st.integers(0, 8)), max_size=12))
def test_whoever_passes_has_just_shown_all_that_the_mode_requires(rules, local, steps):
    door, factors, now, history = DoorState(rules=rules), Factors(10), 0, []
    for person, credential, pause in steps:
        now += pause
        history.append((person, credential, now))
        who = Recognition(person, credential=credential)
        verdict = decide(who, Rights(Terms()), local, door, factors.earlier(now))
        factors.note(credential, verdict, now)
        if verdict.outcome is Outcome.GRANTED:
            own = {what for whose, what, then in history if whose == person and now - then <= 10}
            assert required(local, door) <= own
            history = []


@SEEDED
@given(RULES, TIMES)
def test_an_untrusted_clock_never_asks_for_less(rules, local):
    door = DoorState(rules=rules)
    assert required(local, door) <= required(None, door)
