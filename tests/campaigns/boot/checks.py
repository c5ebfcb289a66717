"""What the checks on an emulated machine share. It has only the standard library."""

import subprocess
import time
from pathlib import Path


def shell(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout.strip()


def property_of(service, name):
    return shell(f"systemctl show --value --property {name} {service}")


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(1)
    return value


def check(passed, what):
    assert passed, what
    print(f"CHECK {what}")


def is_confined(service):
    status = Path(f"/proc/{property_of(service, 'MainPID')}/status").read_text()
    return "Seccomp:\t2" in status and "CapEff:\t" + "0" * 16 in status
