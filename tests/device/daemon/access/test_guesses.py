from device.daemon.access.guesses import MOST_COUNTS, Guesses
from device.daemon.state.persistent_state import SLOT, StateValues
from device.formats.members import show_id


def test_a_machine_that_guesses_all_day_gets_under_160_tries_and_keeps_the_alarm_on():
    guesses, tries = Guesses({}, 0), 0
    for now in range(24 * 3600):
        if not guesses.must_wait("pin", now):
            guesses.add("pin", now)
            tries += 1
        assert guesses.alarming(now) or now < 60
    assert tries < 160
    assert not guesses.alarming(now + 3600)


def test_a_slip_every_quarter_of_an_hour_slows_nobody():
    guesses = Guesses({}, 0)
    for now in range(0, 24 * 3600, 900):
        guesses.add("pin", now)
        assert not guesses.must_wait("pin", now)


def test_the_most_counts_fit_in_the_persistent_state():
    guesses = Guesses({}, 0)
    for person in range(100):
        for _ in range(20):
            guesses.add(show_id(person), 0)
    saved = StateValues(guesses=guesses.to_save(0.123), refusal_ages=(1234.56,) * 30)
    assert len(saved.guesses) == MOST_COUNTS
    assert len(saved.model_dump_json()) < SLOT / 2
