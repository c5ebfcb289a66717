"""A year of holidays, opening hours, visitors, cards and PINs, at two doors with no network.

Run it as `python -m tests.campaigns.fleet_year`. The commands, the daemons and the keypads' OSDP
are real, and the hands are drawn. Each door gets one gallery. Its clock is then moved on to just
before each row of fleet_year.txt, and runs into it. `palmgate why` must agree with the table too.
The site's own clock is put on the eve of the table's year, so the real date does not matter.
"""

import io
import json
import sys
import tempfile
import time
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import time_machine
from PIL import Image

from device.formats import control
from device.outputs.keypad.simulated import SimulatedKeypad
from tests.support.rig import RELAY, Rig, until
from tools.cli.main import main as palmgate
from tools.demo.hands import Hand

BERLIN = ZoneInfo("Europe/Berlin")
EVE = datetime(2033, 12, 31, 12, tzinfo=BERLIN).timestamp()
CARD = 4711
# The back door is also looked at every noon. It is open on weekdays, but for these.
CLOSED = "01-06 04-07 04-10 05-01 05-18 05-29 06-08 08-14 08-15 10-03 12-25 12-26"
ORDERS = {
    "lock": control.LockToday(),
    "lockdown": control.Lockdown(on=True),
    "all-clear": control.Lockdown(on=False),
}
FOR_WHY = {"granted", "holiday", "outside_hours", "not_yet_valid", "expired"}
RUN_IN = timedelta(seconds=0.5)
# A door with no time server and no clock chip, whatever this computer has.
NO_CLOCK = """
from device.daemon.state.clock import SystemClocks
SystemClocks.synchronised, SystemClocks.rtc = lambda _: False, lambda _: None
"""


class Row(NamedTuple):
    at: datetime | None
    door: str
    event: str
    answer: str
    lock: str


def table():
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
        if line and not line.startswith("#"):
            at, *rest = (cell.strip() for cell in line.split("|"))
            yield Row(None if at == "unknown" else datetime.fromisoformat(at), *rest)


def noons():
    for day in (date(2034, 1, 1) + timedelta(days) for days in range(365)):
        is_open = day.weekday() < 5 and f"{day:%m-%d}" not in CLOSED.split()
        noon = datetime(day.year, day.month, day.day, 12, tzinfo=BERLIN)
        yield Row(noon, "back", "noon", "-", "open" if is_open else "locked")


class Year:
    def __init__(self, folder, stack):
        self.folder, self.pins, self.times, self.began = folder, {}, {}, time.monotonic()
        self.keypads = {name: stack.enter_context(SimulatedKeypad()) for name in ("front", "back")}
        self.doors = {name: stack.enter_context(Rig(folder / name)) for name in self.keypads}
        self("init")
        self("door", "time-zone", BERLIN.key)
        for name, door in self.doors.items():
            config = door.folder / "door.toml"
            keypad = f'\nkeypad.port = "{self.keypads[name].port}"\n'
            config.write_text(config.read_text().replace("clock.trust_system = true", "") + keypad)
            key = door.start(NO_CLOCK)["key"]
            door.ask(control.Pair(site_key=self("door", "pair", name, key).split()[-1]))
            door.ask(control.PairKeypad())
        self.set_rules()
        self("door", "gallery", "front", folder / "front.gallery")
        self.doors["front"].command("install", folder / "front.gallery", status=None)
        (stick := folder / "stick").mkdir()
        self("stick", "write", stick, "back")
        self.doors["back"].command("stick", stick, status=None)
        for door in self.doors.values():
            assert door.status()["gallery"], door.said()
            self.await_keypad(door)

    def __call__(self, *arguments, statuses=(0,)):
        with (
            time_machine.travel(EVE + time.monotonic() - self.began),
            redirect_stdout(out := io.StringIO()),
            redirect_stderr(err := io.StringIO()),
        ):
            try:
                palmgate(["--site", *map(str, (self.folder / "site", *arguments))])
            except SystemExit as stop:
                status = stop.code
        assert status in statuses, out.getvalue() + err.getvalue()
        return out.getvalue()

    def set_rules(self):
        self("holiday", "import", "DE-BY", "--yes")
        self("holiday", "add", "2034-08-14", "Summer break", "--until", "2034-08-15")
        self("holiday", "remove", "2034-11-01")
        groups = {"Staff": "weekdays 7am-7pm", "Keys": "always", "Guards": "daily,holidays 22-06"}
        for group, hours in groups.items():
            self("group", "add", group, "--hours", hours)
            self("group", "admit", group, *self.doors)
        self("group", "drop", "everyone", *self.doors)
        for number, (name, group) in enumerate(
            {"Ada": "Staff", "Bo": "Keys", "Gus": "Guards"}.items()
        ):
            hand, images = Hand(number + 1), [self.folder / f"{name}-{n}.png" for n in range(4)]
            for shot, path in enumerate(images):
                Image.fromarray(hand.show(shot)).save(path)
            self("people", "add", name, "--groups", group, "--consent", "today")
            self("enroll", name, *images[1:])
        span = "--from", "2034-02-01 09:30", "--until", "2034-10-29 02:30"
        self("people", "add", "Cy", "--groups", "Keys", "--card", CARD, *span)
        self("door", "schedule", "front", "Mon-Fri 9-17", "--first-in")
        self("door", "mode", "front", "any", "--hours", "Mon-Fri 7-19")
        self("door", "schedule", "back", "Mon-Fri 9-17; Sun 01:30-03:30")
        self("door", "mode", "back", "palm+pin")
        for name in ("Ada", "Bo"):
            self.pins[name] = json.loads(self("people", "pin", name, "--json"))["pin"]
        visit = "--door", "front", "--from", "2034-03-14 08:30", "--until", "16:00", "--json"
        self.pins["Vi"] = json.loads(self("visitor", "add", "Vi", *visit))["pin"]

    def await_keypad(self, door):
        until(lambda: "keypad" not in door.status()["faults"])

    def play(self, row):
        """Returns what happened, in the form of the row."""
        door, answer = self.doors[row.door], "-"
        if row.at and self.times.get(row.door) != row.at:
            self.times[row.door] = row.at
            self.run_into(door, row.at, timedelta() if row.event == "noon" else RUN_IN)
        if row.event == "restart":
            door.kill()
            door.start(NO_CLOCK)
            self.await_keypad(door)
        elif row.event in ORDERS:
            door.ask(ORDERS[row.event])
        elif row.event not in ("-", "noon"):
            answer = self.show(row, *row.event.split())
        return row._replace(answer=answer, lock=self.lock(door, row))

    def run_into(self, door, at, run_in):
        door.ask(control.SetTime(to=at - run_in))
        time.sleep(run_in.total_seconds())

    def show(self, row, name, *credentials):
        door = self.doors[row.door]
        was_open, pulses = self.lock_now(door) == "open", len(door.pulses())
        for credential in credentials:
            if credential == "palm":
                event = door.present([self.folder / f"{name}-0.png"])
            else:
                event = self.enter(row, None if credential == "card" else self.pins[name])
        if event["decision"] != "granted":
            assert len(door.pulses()) == pulses, f"the lock was released for a refusal: {row}"
            door.ask(control.ClearAlarms())  # refusals wear off in real seconds, which do not pass
            return event["reason"] or event["decision"]
        until(lambda: was_open or len(door.pulses()) > pulses)
        return "granted"

    def enter(self, row, pin):
        """A door drops what is entered while a busy computer delays its polling. Try again then."""
        door, keypad = self.doors[row.door], self.keypads[row.door]
        before = door.status()["last_event"]
        for _ in range(3):
            self.await_keypad(door)
            keypad.type(f"{pin}#") if pin else keypad.card(CARD)
            with suppress(AssertionError):
                return until(lambda: door.events("credential", before), 4)[0]
            links = [event["event"] for event in door.events("keypad_link", before)]
            assert links, f"an entry was lost, and the door logged nothing: {row}"
            print(f"Once more, after {', '.join(links)}: {row.at} {row.event}", flush=True)
        raise AssertionError(f"the keypad is never heard: {row}")

    def lock(self, door, row):
        """The relay once it has settled. A wrong level is given a few seconds to come right."""
        deadline, steady = time.monotonic() + 7, 0.05 if row.event == "noon" else 0.4
        since = time.monotonic()
        while (now := time.monotonic()) < deadline:
            if self.lock_now(door) != row.lock:
                since = now
            elif now - since >= steady:
                break
            time.sleep(0.01)
        return self.lock_now(door)

    def lock_now(self, door):
        return "open" if door.header.level(RELAY) else "locked"

    def why(self, row):
        """None where `why` is not asked: it cannot be told which of two 02:00s is meant."""
        if row.answer not in FOR_WHY or not row.at or row.at.astimezone(BERLIN).fold:
            return None
        asked = row.event.split()[0], row.door, "--at", f"{row.at:%Y-%m-%d %H:%M}", "--json"
        return json.loads(self("why", *asked, statuses=(0, 1)))["reason"] or "granted"


def main():
    began, written = time.monotonic(), list(table())
    rows = sorted([*written, *noons()], key=lambda row: row.at.timestamp() if row.at else 0)
    wrong, whys = [], []
    with tempfile.TemporaryDirectory() as short, ExitStack() as stack:
        year = Year(Path(short), stack)
        for row in rows:
            if row.event == "noon" and row.at.day == 1:
                print(f"{row.at:%B}, after {time.monotonic() - began:.0f} s", flush=True)
            if (got := year.play(row)) != row:
                wrong.append(row)
                print(
                    f"WRONG: {row.at} {row.door} {row.event}: {got[3:]}, not {row[3:]}", flush=True
                )
            if said := year.why(row):
                whys.append(said == row.answer)
                if not whys[-1]:
                    print(f"WRONG: {row.at} {row.door} {row.event}: why says {said}", flush=True)
    print(
        f"{len(rows) - len(wrong)} of {len(rows)} answers as expected ({len(written)} rows of the "
        f"table and 365 noons); why agreed on {sum(whys)} of {len(whys)}; "
        f"{time.monotonic() - began:.0f} s."
    )
    return int(bool(wrong) or not all(whys))


if __name__ == "__main__":
    sys.exit(main())
