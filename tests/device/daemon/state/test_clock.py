from contextlib import closing

import pytest

from device.daemon.state.clock import Timekeeper
from device.daemon.state.persistent_state import PersistentState


@pytest.fixture
def start(tmp_path, clocks):
    with closing(PersistentState(tmp_path / "memory")) as persistent_state:
        persistent_state.update(time=clocks.wall() - 10)
        yield lambda trust=False: Timekeeper(persistent_state, clocks, trust_system=trust)


def test_a_plausible_system_time_alone_is_not_trusted(start, clocks):
    clocks.rtc_began = None
    assert "nothing keeps the time" in start().doubt
    assert not start(trust=True).doubt
    clocks.online = True
    assert not start().doubt


def test_at_1970_the_stored_time_carries_on(start, clocks):
    stored, clocks.rtc_began = clocks.wall() - 10, 0
    time = start()
    clocks.sleep(5)
    assert time.doubt
    assert time.now() == stored + 5


def test_a_small_step_back_is_waited_out(start, clocks):
    time = start()
    before = time.now()
    clocks.rtc_began -= 30
    time.check()
    assert (time.doubt, time.now()) == (None, before)
    clocks.sleep(40)
    assert time.now() == before + 10


def test_a_clock_set_back_stays_untrusted_when_it_has_caught_up(start, clocks):
    time = start()
    clocks.rtc_began -= 3600
    clocks.sleep(7200)
    time.check()
    assert "backwards" in time.doubt


def test_a_date_well_before_the_gallerys_is_not_trusted(start, clocks):
    time = start()
    time.gallery_made = clocks.wall() + 3 * 86400
    time.check()
    assert time.doubt


@pytest.mark.parametrize("has_rtc", [True, False])
def test_the_sites_time_outlives_a_restart_and_with_an_rtc_a_reboot(start, clocks, has_rtc):
    clocks.rtc_began = clocks.began + 9999 if has_rtc else None
    start().correct(clocks.wall() - 500)
    clocks.sleep(60)
    assert (start().doubt, start().now()) == (None, clocks.wall() - 500)
    clocks.boots += 1
    assert bool(start().doubt) != has_rtc
    assert start().now() == clocks.wall() - (500 if has_rtc else 560)
