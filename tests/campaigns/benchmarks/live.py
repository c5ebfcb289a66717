"""How soon a forced door is known and a revocation is in force, and what killing the server loses.

Run it as `python -m tests.campaigns.benchmarks.live`. It needs no data.

`palmgate serve`, three daemons, ssh and sshd, mosquitto, a webhook and Chromium are all real, and
share this computer. The doors' pins are simulated.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from device.formats import control
from tests.support import live, web
from tests.support.browser import chromium
from tests.support.live import TAMPER, Mosquitto, Webhook, WiredRig
from tests.support.rig import keep_bytecode, until
from tests.support.sshd import Sshd
from tools.common.names import show_id
from tools.services import doors
from tools.services.alerts import targets
from tools.services.alerts.kinds import KINDS
from tools.services.live.mqtt import settings
from tools.site.people import people

DOORS = "front", "side", "back"
PEOPLE, REVOCATIONS, TARGET = 2000, 6, 1.0
ROUNDS = 3  # at each door: a fourth alarm of one kind would be gathered with those that follow
# Notes when the page first shows a text, by the clock that this process reads too.
WATCH = """text => {
    window.shownAt = null;
    const look = () => document.body.innerText.includes(text) && (window.shownAt ??= Date.now());
    new MutationObserver(look).observe(document.body, {childList: true, subtree: true});
}"""
NOTE_CLICKS = "addEventListener('click', () => sessionStorage.clickedAt = Date.now(), true)"


class Site:
    def __init__(self, stack, folder):
        self.web, self.url = web.Web(folder / "site"), f"http://127.0.0.1:{live.free_port()}"
        self.rigs = {name: stack.enter_context(WiredRig(folder / name)) for name in DOORS}
        self.hook, sshd = stack.enter_context(Webhook()), stack.enter_context(Sshd(folder / "ssh"))
        self.broker = stack.enter_context(Mosquitto(folder / "broker"))
        self.environment = os.environ | sshd.environment
        keep_bytecode(self.environment)
        self.actor = actor = stack.enter_context(self.web.actor())
        doors.set_time_zone(actor, "UTC")
        for name, rig in self.rigs.items():
            rig.start()
            doors.set_address(actor, live.attach(self.web.folder, name, rig), sshd.serve(name, rig))
        with actor.store.writing():
            self.people = [people.insert(actor.store, f"Person {n}") for n in range(PEOPLE)]
        targets.add(actor, "Webhook", self.hook.address, ["forced_open", "tamper"])
        broker = settings.Broker(host="127.0.0.1", port=self.broker.port, username=live.USER)
        settings.set_broker(actor, broker, live.PASSWORD)
        headers = {"Authorization": f"Bearer {self.web.token('viewer')}"}
        self.client = stack.enter_context(httpx.Client(headers=headers, trust_env=False))
        self.start()
        stack.callback(self.kill)

    def start(self):
        command = [sys.executable, "-m", "tools.cli", "--site", self.web.folder, "serve"]
        self.server = subprocess.Popen(
            [*command, "--port", self.url.rpartition(":")[2]],
            env=self.environment,
            stdout=subprocess.DEVNULL,
        )

    def kill(self):
        self.server.kill()
        self.server.wait()

    def settle(self):
        """Wait until every door is online and up to date."""

        def settled():
            time.sleep(0.25)
            with suppress(httpx.TransportError):
                said = self.client.get(f"{self.url}/api/stream")
                return said.text.count('"online"') == said.text.count('"current"') == len(DOORS)

        until(settled, 300)  # it may have to compile


def force_doors(site, page, times):
    listener, text = site.broker.listener(), "The door has been forced open"
    for rig in [*site.rigs.values()] * ROUNDS:
        page.get_by_text(text).wait_for(state="hidden")
        page.evaluate(WATCH, text)
        alerts, messages = len(site.hook.messages), len(listener.messages)
        time.sleep(random.uniform(0.3, 0.5))
        began, began_by_wall = time.monotonic(), time.time()
        rig.force()
        shown = page.wait_for_function("() => window.shownAt", polling=50).json_value()
        times["A forced door is on the page"].append(shown / 1000 - began_by_wall)
        published = until(lambda: forced_in(listener.messages[messages:]))  # noqa: B023
        times["A forced door is at the broker"].append(published[0].timestamp - began)
        alert = until(lambda: site.hook.messages[alerts:])[0]  # noqa: B023
        assert "forced open" in alert["message"]
        times["A forced door is at the webhook"].append(alert["at"] - began)
        rig.shut_and_clear()
        until(lambda: site.hook.messages[alerts + 1 :])  # noqa: B023


def forced_in(messages):
    return [one for one in messages if one.topic.endswith("/state") and b"forced" in one.payload]


def revoke(site, page, times):
    page.add_init_script(NOTE_CLICKS)
    for person in site.people[:REVOCATIONS]:
        site.settle()
        page.goto(f"{site.url}/people/{show_id(person.id)}")
        before = {rig: rig.status()["last_event"] for rig in site.rigs.values()}
        page.get_by_role("button", name="Revoke").click()
        page.locator("#confirm-yes").click()
        page.get_by_text(f"{person.name} is revoked").first.wait_for()
        last = max(rig.events("revocation", after)[0]["time"] for rig, after in before.items())
        clicked = int(page.evaluate("sessionStorage.clickedAt")) / 1000
        times["A revocation is in force at three doors"].append(last - clicked)


def kill_and_restart(site):
    """Each door logs all the while, and its housing is opened three times."""
    stopping, hook = threading.Event(), site.hook
    hook.messages.clear()

    def chatter(rig):
        while not stopping.wait(random.uniform(0.02, 0.2)):
            rig.ask(control.LockToday(on=False))

    def tamper():
        for rig in site.rigs.values():
            open_housing(rig)

    threads = [threading.Thread(target=chatter, args=[rig]) for rig in site.rigs.values()]
    for thread in threads:
        thread.start()
    try:
        for when in range(ROUNDS):
            site.settle()
            refused = hook.refused
            if when == 0:  # before the alarms
                site.kill()
                tamper()
            elif when == 1:  # while the alerts cannot be delivered
                hook.status = 503
                tamper()
                until(lambda: hook.refused > refused)  # noqa: B023
                site.kill()
                hook.status = 200
            else:  # at any moment
                threading.Timer(random.uniform(0, 0.4), site.kill).start()
                tamper()
                site.server.wait()
            site.start()
    finally:
        stopping.set()
        for thread in threads:
            thread.join()
    site.settle()
    return report_losses(site)


def open_housing(rig):
    rig.header.set_contact(TAMPER, False)
    until(lambda: rig.status()["alarms"])
    rig.header.set_contact(TAMPER, True)
    until(lambda: rig.events("input")[-1]["event"] == "tamper_cleared")
    rig.ask(control.ClearAlarms())


def report_losses(site):
    logged = sorted(line.decode() for rig in site.rigs.values() for line in rig.lines())

    def stored():
        return sorted(line for (line,) in site.actor.store.db.execute("SELECT line FROM events"))

    with suppress(AssertionError):
        until(lambda: len(stored()) >= len(logged), 20)
        time.sleep(1)
        until(lambda: not targets.every_target(site.actor)[0].waiting, 20)
    held, kind = stored(), KINDS["tamper"]
    lost, doubled = len(set(logged) - set(held)), len(held) - len(set(held))
    texts = [f"{door}: {text}." for door in DOORS for text in (kind.begun, kind.cleared)]
    counts = [site.hook.lines.count(text) - ROUNDS for text in texts]
    missing, twice = -sum(min(0, n) for n in counts), sum(max(0, n) for n in counts)
    print(f"The server was killed {ROUNDS} times.")
    print(f"Of {len(logged)} events, {lost} were lost and {doubled} doubled.")
    print(f"Of {ROUNDS * len(texts)} messages, {missing} were lost and {twice} sent twice.")
    return not (lost or doubled or missing)


def main():
    times, load = defaultdict(list), os.getloadavg()[0]
    with ExitStack() as stack:
        site = Site(stack, Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))))
        account = site.web.account("admin")
        site.settle()
        with chromium() as browser, browser.page(site.web) as page:
            page.goto(f"{site.url}/login")
            page.fill("[name=name]", account.name)
            page.fill("[name=password]", web.PASSWORD)
            page.keyboard.press("Enter")
            page.get_by_role("link", name=DOORS[0]).first.wait_for()
            force_doors(site, page, times)
            revoke(site, page, times)
        print(f"{os.cpu_count()} cores, with a load of {load:.1f} before the run.")
        for what, seconds in times.items():
            middle, worst = statistics.median(seconds), max(seconds)
            print(
                f"{what}: median {middle:.2f} s, worst {worst:.2f} s of {len(seconds)}", flush=True
            )
        is_whole = kill_and_restart(site)
    in_time = max(map(max, times.values())) <= TARGET
    print(f"The target of {TARGET:.0f} s is {'met' if in_time else 'MISSED'}.")
    return 0 if in_time and is_whole else 1


if __name__ == "__main__":
    sys.exit(main())
