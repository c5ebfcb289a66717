import subprocess
import sys
import threading

import pytest

from device.outputs import relay_off
from device.outputs.relay import Relay


class Timer:
    def __init__(self, seconds, expire):
        self.seconds, self.expire = seconds, expire

    def start(self):
        pass

    def cancel(self):
        pass  # too late: it was already firing


def levels(header, pin=17):
    return [transition.high for transition in header.transitions(pin)]


def test_a_second_unlock_gets_its_full_time(pins, header):
    timers = []
    relay = Relay(pins, 17, 5.0, lambda *args: timers.append(Timer(*args)) or timers[-1])
    assert levels(header) == [False]
    relay.unlock()
    relay.unlock()
    timers[0].expire()
    assert header.level(17)
    timers[1].expire()
    assert [timer.seconds for timer in timers] == [5.0, 5.0]
    assert levels(header) == [False, True, False]


def test_releases_with_no_help_from_the_caller(pins, header):
    timers = []
    relay = Relay(pins, 17, 0.01, lambda *a: timers.append(threading.Timer(*a)) or timers[-1])
    relay.unlock()
    timers[0].join(10)
    assert levels(header) == [False, True, False]


def test_stays_locked_if_nothing_could_release_it(pins, header):
    class NoThreads(Timer):
        def start(self):
            raise RuntimeError("can't start new thread")

    with pytest.raises(RuntimeError):
        Relay(pins, 17, 5.0, NoThreads).unlock()
    assert levels(header) == [False]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_relay_off_undoes_a_kill_whatever_else_the_config_holds(lgpio, header, tmp_path, encoding):
    config = tmp_path / "door.toml"
    config.write_text('output = "nonsense"\n[pins]\nrelay = 18\n', encoding=encoding)
    for pin in (18, 13, 27):
        header.drive(pin, True)
    assert relay_off.main(config) == 0
    assert [header.level(pin) for pin in (18, 13, 27)] == [False, False, True]  # the alarm stays


def test_relay_off_darkens_the_quarters_whatever_chip_an_old_config_names(lgpio, header, tmp_path):
    quarters = {"top": 18, "right": 19, "bottom": 20, "left": 21}
    config = tmp_path / "door.toml"
    lines = (f"ring_{name} = {pin}\n" for name, pin in quarters.items())
    config.write_text(f"[pins]\nchip = 4\n{''.join(lines)}")
    for pin in (17, *quarters.values()):
        header.drive(pin, True)
    assert relay_off.main(config) == 0
    assert not any(header.level(pin) for pin in (17, *quarters.values()))


def test_relay_off_guesses_no_pin(lgpio, header, tmp_path, capsys):
    assert relay_off.main(tmp_path / "absent.toml") == 1
    assert "absent.toml" in capsys.readouterr().err
    assert levels(header) == []


def test_relay_off_loads_nothing_slow(request):
    code = "import sys, device.outputs.relay_off; print({'numpy', 'numba'} & sys.modules.keys())"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=request.config.rootpath)
    assert printed == b"set()\n"
