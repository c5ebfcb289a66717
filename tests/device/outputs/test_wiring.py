import itertools
from threading import Timer

import pytest

from device.outputs.clock import SimulatedClock
from device.outputs.events import Event, Signal
from device.outputs.indicator import Blink, Colour
from device.outputs.pins import PinError
from device.outputs.settings import LockSettings, PinSettings
from device.outputs.wiring import TICK_SECONDS, Wiring

PINS = PinSettings(door_contact=5, exit_button=6, keypad=26, tamper=16)
LOCK = LockSettings(unlock_seconds=5, held_open_seconds=10)


class Bench:
    def __init__(self, pins, header):
        self.pins, self.header, self.clock = pins, header, SimulatedClock()
        header.set_contact(PINS.door_contact, True)
        header.set_contact(PINS.tamper, True)

    def start(self, has_relay=True, settings=PINS):
        self.wiring = Wiring(
            self.pins, settings, LOCK, has_relay=has_relay, clock=self.clock, threaded=False
        )
        return self.wiring

    def run(self, seconds):
        """What red, green, blue and the buzzer did, tick by tick."""
        seen = []
        for _ in range(round(seconds / TICK_SECONDS)):
            self.wiring.tick()
            seen.append(tuple(map(self.pins.read, (PINS.red, PINS.green, PINS.blue, PINS.buzzer))))
            self.clock.sleep(TICK_SECONDS)
        return seen

    def set(self, pin, closed, seconds=0.1):
        self.header.set_contact(pin, closed)
        self.run(seconds)
        return self.wiring.events()

    def relay(self):
        return [transition.high for transition in self.header.transitions(PINS.relay)]


@pytest.fixture
def bench(pins, header):
    bench = Bench(pins, header)
    yield bench
    bench.wiring.close()


def test_starting_drops_a_relay_that_a_killed_process_left_on(bench):
    bench.header.drive(PINS.relay, True)
    bench.header.set_contact(PINS.keypad, True)
    bench.start()
    bench.run(1)
    assert bench.relay() == [True, False]
    assert bench.wiring.events() == []


def test_closing_locks_the_door(bench):
    assert bench.start().unlock()
    bench.wiring.close()
    assert bench.relay() == [False, True, False]


def test_without_a_relay_nothing_unlocks(bench):
    assert not bench.start(has_relay=False).unlock()
    assert bench.relay() == [False]


def test_a_door_opened_after_an_unlock_is_not_forced_but_can_be_held(bench):
    bench.start().unlock()
    assert bench.set(PINS.door_contact, False, 9) == [Event.DOOR_OPENED]
    assert bench.set(PINS.door_contact, False, 15) == [Event.HELD_OPEN]
    assert bench.set(PINS.door_contact, True) == [Event.DOOR_CLOSED]
    assert bench.set(PINS.door_contact, False) == [Event.FORCED_OPEN]


@pytest.mark.parametrize("event", [Event.EXIT_BUTTON, Event.KEYPAD])
def test_the_exit_button_and_the_keypad_are_only_observed(bench, event):
    bench.start()
    pin = getattr(PINS, event.value)
    assert bench.set(pin, True) + bench.set(pin, False, 3) == [event]
    assert bench.set(PINS.door_contact, False) == [Event.DOOR_OPENED]
    assert bench.relay() == [False]


def test_a_door_found_open_is_held_but_not_forced(bench):
    bench.header.set_contact(PINS.door_contact, False)
    bench.start()
    assert bench.set(PINS.door_contact, False, 11) == [Event.HELD_OPEN]


def test_bounce_is_one_press_and_a_spike_is_none(bench):
    bench.start()
    for closed in (True, False) * 3:
        assert bench.set(PINS.exit_button, closed, TICK_SECONDS) == []
    assert bench.set(PINS.exit_button, True) == [Event.EXIT_BUTTON]


def test_tampering_locks_the_door_and_raises_the_alarm(bench):
    bench.start().unlock()
    assert bench.set(PINS.tamper, False) == [Event.TAMPER]
    assert not bench.wiring.unlock()
    assert bench.relay() == [False, True, False]
    assert bench.header.level(PINS.alarm)
    assert bench.set(PINS.tamper, True) == [Event.TAMPER_CLEARED]
    assert not bench.header.level(PINS.alarm)
    bench.wiring.alarm(True)
    bench.run(0.1)
    assert bench.header.level(PINS.alarm)


def test_a_housing_found_open_is_tampering(bench):
    bench.header.set_contact(PINS.tamper, False)
    assert bench.start().events() == [Event.TAMPER]
    assert not bench.wiring.unlock()


def test_failed_pins_stop_unlocks(pins, header):
    wiring = Wiring(pins, PinSettings(), LOCK, has_relay=True)
    pins.close()
    wiring._thread.join(10)
    for call in (wiring.unlock, wiring.events):
        with pytest.raises(PinError, match="the pins failed"):
            call()


def test_signals_differ_even_to_the_colour_blind(bench):
    bench.start()
    seen = {}
    for signal in Signal:
        bench.wiring.show(Signal.READY)
        bench.run(3)
        bench.wiring.show(signal)
        seen[signal] = [(red + green + blue, buzzer) for red, green, blue, buzzer in bench.run(2)]
    for one, other in itertools.combinations(Signal, 2):
        assert seen[one] != seen[other], (one, other)


def test_a_signal_plays_once_however_often_it_is_said(bench):
    bench.start()
    bench.wiring.show(Signal.GRANTED)
    seen = []
    for _ in range(15):
        bench.wiring.show(Signal.READY)
        bench.wiring.show(Signal.GRANTED)
        seen += bench.run(0.1)
    seen += bench.run(1)
    assert [state for state, _ in itertools.groupby(seen)] == [
        (False, True, False, True),
        (False, True, False, False),
        (False, False, True, False),
    ]


def test_a_panel_cannot_make_a_broken_reader_look_ready(bench):
    bench.start().indicator.panel_light(Blink(Colour.GREEN, Colour.OFF), lasting=True)
    assert not any(green for _, green, _, _ in bench.run(2))
    bench.wiring.show(Signal.READY)
    assert set(bench.run(2)) == {(False, True, False, False)}


def test_a_held_door_may_stand_open_until_the_hold_ends(bench):
    bench.start().hold(60)
    bench.run(20)
    assert bench.set(PINS.door_contact, False, 39) == [Event.DOOR_OPENED]
    bench.run(12)
    assert bench.wiring.events() == [Event.HELD_OPEN]


def test_a_hold_ends_by_itself_and_no_unlock_cuts_it_short(bench, monkeypatch):
    wiring, times = bench.start(), []
    monkeypatch.setattr(wiring._relay, "_new_timer", lambda s, f: times.append(s) or Timer(99, f))
    wiring.hold(60)
    wiring.unlock()
    bench.run(58)
    wiring.unlock()
    assert times == pytest.approx([60, 60, 5])


def test_the_door_relocks_as_it_shuts_and_a_second_opening_is_forced(bench):
    bench.start().unlock(60)
    assert bench.set(PINS.door_contact, False, 30) == [Event.DOOR_OPENED]  # and not held
    assert bench.relay() == [False, True]
    bench.set(PINS.door_contact, True, 2)
    assert bench.relay() == [False, True, False]
    assert bench.set(PINS.door_contact, False) == [Event.FORCED_OPEN]


def test_an_unlock_that_is_given_as_the_door_swings_shut_is_not_lost(bench):
    bench.start().unlock()
    bench.set(PINS.door_contact, False, 3)
    bench.wiring.unlock()
    bench.run(0.5)
    bench.set(PINS.door_contact, True, 2)
    assert bench.set(PINS.door_contact, False) == [Event.DOOR_OPENED]
    bench.set(PINS.door_contact, True)
    assert bench.relay() == [False, True, False]


@pytest.mark.parametrize("how", ["renew_lease", "hold"])
def test_a_scheduled_or_held_open_door_neither_relocks_nor_alarms(bench, how):
    wiring = bench.start()
    for closed in [False] * 5 + [True, False]:
        wiring.renew_lease() if how == "renew_lease" else wiring.hold(60)
        assert not {Event.HELD_OPEN, Event.FORCED_OPEN} & {*bench.set(PINS.door_contact, closed, 3)}
    assert (bench.relay(), len(bench.header.transitions(PINS.alarm))) == ([False, True], 1)


def test_ending_a_hold_leaves_a_lease_and_the_other_way_round(bench):
    wiring = bench.start()
    for end in (wiring.end_hold, wiring.end_lease):
        wiring.hold(60)
        wiring.renew_lease()
        end()
        assert bench.relay() == [False, True]
    wiring.end_hold()
    assert bench.relay() == [False, True, False]


def test_a_held_door_raises_the_alarm_until_it_shuts(bench):
    bench.start().unlock()
    bench.set(PINS.door_contact, False, 9)
    assert not bench.header.level(PINS.alarm)
    bench.run(2)
    assert bench.header.level(PINS.alarm)
    bench.set(PINS.door_contact, True)
    assert not bench.header.level(PINS.alarm)


def test_a_forced_door_raises_the_alarm_until_a_minute_after_it_shuts(bench):
    bench.start()
    bench.set(PINS.door_contact, False)
    bench.set(PINS.door_contact, True, 59)
    assert bench.wiring.door_alarms == {Event.FORCED_OPEN}
    bench.run(2)
    assert [change.high for change in bench.header.transitions(PINS.alarm)] == [False, True, False]


def test_with_no_exit_input_an_exit_raises_no_alarm(bench):
    bench.start(settings=PinSettings(door_contact=5))
    assert bench.set(PINS.door_contact, False) == [Event.FORCED_OPEN]
    assert not bench.header.level(PINS.alarm)


def test_where_a_panel_works_the_lock_the_door_raises_no_alarm(bench):
    bench.start(has_relay=False)
    assert bench.set(PINS.door_contact, False, 11) == [Event.FORCED_OPEN, Event.HELD_OPEN]
    assert not bench.header.level(PINS.alarm)
