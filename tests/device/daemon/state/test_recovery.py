"""Lost state, wrong clocks and ill-timed commands, none of which may open the door."""

import shutil
from datetime import UTC, date, datetime

import pytest

from device.daemon.access.enrolment import Enrolment
from device.daemon.access.reading import Reading
from device.daemon.control.server import Caller
from device.formats import control
from device.formats.control import ControlError
from device.formats.keys import show_key
from device.formats.members import Terms
from device.formats.messages import Payload


def test_a_capture_that_begins_in_mid_burst_does_not_unlock(bench, monkeypatch):
    take = Reading.take

    def begin_capture(*arguments):
        bench.door.enrolment = Enrolment(4)
        take(*arguments)

    monkeypatch.setattr(Reading, "take", begin_capture)
    assert bench.present(1) == "capturing"


def test_a_capture_ends_when_its_client_has_gone(bench):
    reply, _ = bench.answer(
        control.Capture(count=4, seconds=300), Payload.of(), Caller(lambda: True)
    )
    assert reply["sizes"] == []
    assert bench.present(1) is None


@pytest.mark.parametrize("left", [bytes(8192), b""])
def test_lost_memory_raises_the_alarm_and_allows_no_rollback(bench, left):
    old = bench.gallery({1: Terms(), 2: Terms()})
    bench.install({2: Terms()})
    (bench.folder / "memory").write_bytes(left)
    bench.restart()
    bench.ask(control.Pair(site_key=show_key(bench.site.public_key())))
    assert bench.present(2) == "tamper"
    with pytest.raises(ControlError):
        bench.ask(control.Install(), old)
    bench.ask(control.ClearAlarms())
    assert (bench.present(1), bench.present(2)) == ("no_match", None)


def test_a_clock_that_jumps_forwards_is_not_followed(bench, clocks):
    bench.install({1: Terms(first_day=date(2031, 1, 1)), 2: Terms(last_day=date(2030, 12, 31))})
    clocks.rtc_began += 3650 * 86400
    assert bench.present(1) == "clock_untrusted"
    clocks.rtc_began -= 3650 * 86400
    assert bench.present(2) is None


@pytest.mark.parametrize("chip_set_later", [False, True])
@pytest.mark.parametrize("behind", [3 * 3600, 30 * 365 * 86400])
def test_the_sites_time_holds_after_a_reboot(bench, clocks, behind, chip_set_later):
    clocks.rtc_began -= behind
    bench.ask(control.SetTime(to=datetime.fromtimestamp(clocks.wall(), UTC)))
    clocks.rtc_began += behind * chip_set_later
    bench.run(6)
    clocks.boots += 1
    bench.restart()
    assert not bench.door.time.doubt
    assert bench.door.time.now() == pytest.approx(clocks.wall(), abs=3)


def test_an_older_copy_of_the_log_leaves_a_gap_and_reuses_no_number(bench):
    log, copy = bench.folder / "events.db", bench.folder / "copy"
    shutil.copy(log, copy)
    bench.present(1)
    last = bench.events()[-1]["seq"]
    bench.door.save()
    bench.stack.close()
    shutil.copy(copy, log)
    bench.restart()
    bench.present(1)
    assert bench.events("gap")[0]["seq"] > last


@pytest.mark.parametrize("offset", [18, 60])
def test_one_bad_byte_in_the_logs_header_is_repaired(bench, offset):
    bench.present(1)
    bench.stack.close()
    with (bench.folder / "events.db").open("r+b") as log:
        log.seek(offset)
        log.write(b"\x40")
    bench.restart()
    bench.show(1)
    assert len(bench.events("presentation")) == 2
