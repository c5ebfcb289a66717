import threading
import time

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, check
from tests.support.web import NAMES, PASSWORD
from tools.web.core.jobs import Job
from tools.web.core.sessions import Sessions

SCRIPT = "<script>alert(1)</script>"


def choose_password(page, again=PASSWORD):
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same again").fill(again)
    page.get_by_role("button", name="Save and sign in").click()


def open_section(page, name):
    if page.viewport_size["width"] == PHONE:
        page.get_by_role("button", name="Menu").click()
    page.get_by_role("navigation", name="Main").get_by_role("link", name=name).click()


@pytest.mark.parametrize(("width", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")])
def test_the_first_admin_invites_a_colleague_and_makes_a_token(web, browser, width, scheme):
    with web.serving() as server, browser.page(web, None, width, color_scheme=scheme) as page:
        page.goto("/accounts")
        expect(page.get_by_text("no accounts yet")).to_be_visible()
        check(page, "login")

        page.goto(server.setup_link)
        page.get_by_label("Name").fill("Grace Hopper")
        choose_password(page, "something else entirely")
        expect(page.get_by_role("alert")).to_contain_text("two passwords differ")
        expect(page.get_by_label("Name")).to_have_value("Grace Hopper")
        check(page, "setup")
        choose_password(page)

        page.goto("/account")
        check(page, "account")
        open_section(page, "Accounts")
        page.get_by_label("Name").fill(SCRIPT)
        page.get_by_label("Reception").check()
        page.get_by_role("button", name="Add account").click()
        link = page.get_by_label("The link").inner_text()
        page.reload()
        expect(page.get_by_role("link", name=SCRIPT)).to_be_visible()
        check(page, "accounts")

        page.get_by_role("link", name="Tokens for programs").click()
        check(page, "tokens")
        page.get_by_label("Name of the program").fill("payroll")
        page.get_by_role("button", name="Add token").click()
        expect(page.get_by_label("The token")).to_contain_text("palmgate_")
        page.get_by_role("link", name="Done").click()
        page.get_by_role("button", name="Remove payroll").click()
        check(page, "confirm")
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Remove payroll").click()
        page.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(page.get_by_role("status")).to_contain_text("payroll no longer works")

        open_section(page, "Audit trail")
        expect(page.get_by_text(f"Account: {SCRIPT}")).to_be_visible()
        check(page, "audit")

        page.goto(link)
        choose_password(page)
        page.goto("/accounts")
        expect(page.get_by_role("heading", level=1)).to_have_text("Not allowed")


def test_long_work_shows_its_progress_and_typing_survives_a_refresh_and_a_sign_out(web, browser):
    go_on = threading.Event()

    def work():
        with job.progress("Counting sheep") as advance:
            go_on.wait()
            advance(3, 6)
            job.note("one is black")
            go_on.clear()
            go_on.wait()
        return "All are counted."

    job = Job("Counting", f"account {web.account('admin').id}", then="/accounts")
    with web.serving(), browser.page(web, "admin") as page:
        page.goto(f"/jobs/{web.console.jobs.start(job, work).id}")
        go_on.set()
        expect(page.get_by_text("3 of 6")).to_be_visible()
        expect(page.get_by_text("One is black.")).to_be_visible()
        check(page, "job")
        go_on.set()
        expect(page.get_by_text("All are counted.")).to_be_visible()

        page.get_by_label("Name").fill("half typed")
        page.evaluate("""async () => {
            const { api, refresh } = await import("/static/console.js");
            document.querySelector("main").dataset.live = "";
            await api("POST", "/api/accounts", { name: "Ada", role: "viewer" });
            await refresh();
        }""")
        expect(page.get_by_role("link", name="Ada")).to_be_visible()
        expect(page.get_by_label("Name")).to_be_focused()
        expect(page.get_by_label("Name")).to_have_value("half typed")

        web.console.sessions = Sessions()  # as after a restart
        page.clock.set_fixed_time(time.time() + 3600)
        page.get_by_role("button", name="Add account").click()
        with page.expect_popup() as tab:
            page.get_by_role("link", name="Sign in, and then").click()
        tab.value.get_by_label("Name").fill(NAMES["admin"])
        tab.value.get_by_label("Password").fill(PASSWORD)
        tab.value.keyboard.press("Enter")
        expect(tab.value.get_by_role("button", name="Sign out")).to_be_visible()
        page.get_by_role("button", name="Add account").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("A link for half typed")
