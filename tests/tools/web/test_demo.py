"""The demo's console in a browser, with its two real daemons."""

import signal
import time

from playwright.sync_api import expect

from device.outputs.contacts import GRACE_SECONDS
from device.outputs.simulated import Header
from tests.support.browser import HEIGHTS, PHONE, check
from tests.support.demo import running_demo
from tests.support.rig import RELAY, until
from tools.demo.reader import Reader

PATIENCE = 60_000  # it only ends a hang


def test_the_doors_decide_obey_and_end_with_the_demo(browser):
    with running_demo() as demo:
        header = Header(next(demo.scratch.glob("*/door0/stage")))

        def unlocks():
            return sum(change.high for change in header.transitions(RELAY))

        with browser.page(demo) as page:

            def send(who):
                buttons = page.get_by_role("group", name="Send someone to Front door")
                buttons.get_by_role("button", name=who).click()

            def confirm(name):
                page.get_by_role("button", name=name).click()
                page.locator("#confirm-yes").click()

            def shows(part, words):
                expect(page.locator(part)).to_contain_text(words, timeout=PATIENCE)

            page.goto(f"{demo.url}/demo/guessed")
            page.goto("/")
            expect(page.get_by_label("Password")).to_be_visible()
            page.goto(demo.link)
            shows("#door-1", "Locked · shut")
            send("A print")
            shows("#latest", "Refused: a print of a palm")
            shows("#attention", "Front door: A print of a palm was shown")
            send("A stranger")
            shows("#latest", "Refused: not recognised")
            assert unlocks() == 0
            send("A member")
            shows("#latest", "Ada Example")
            until(lambda: unlocks() == 1 and not header.level(RELAY))

            page.get_by_role("button", name="Unlock Front door").click()
            until(lambda: unlocks() == 2)
            confirm("Hold open Front door")
            shows("#door-1", "min left")
            confirm("Lock down all")
            shows("#door-2", "Locked down")
            assert not header.level(RELAY)
            time.sleep(GRACE_SECONDS + 0.2)  # until then, the door counts as just released
            send("Force it open")
            shows("#attention", "Front door: The door has been forced open")
            check(page, "doors")
            confirm("Lift all lockdowns")
            shows("#messages", "The lockdown is over at Front door, Workshop")

            page.set_viewport_size({"width": PHONE, "height": HEIGHTS[PHONE]})
            for address in "/", "/doors/1", "/groups", "/holidays", "/log", "/report":
                page.goto(address)
                check(page, address[1:].replace("/", "-") or "doors")

            page.goto("/")
            assert len(demo.daemons()) == 2
            demo.process.send_signal(signal.SIGHUP)
            assert demo.process.wait() == 0
            expect(page.get_by_text("lost touch")).to_be_visible(timeout=PATIENCE)
        assert (demo.daemons(), list(demo.scratch.iterdir())) == ([], [])


def test_a_door_does_not_outlive_a_demo_that_is_killed(tmp_path):
    process = Reader(tmp_path).process
    process.stdin.close()  # as the system does when the parent dies
    assert process.wait(60) == 0
