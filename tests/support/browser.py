"""Debian's Chromium, driven by Playwright, and the checks that every page must pass."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect, sync_playwright

# The headless shell has no window or tabs, which take more processor time than our pages do.
PROGRAM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
# Handing the rules that passed back to Python would take longer than checking them.
SERIOUS = """axe.run({resultTypes: ["violations"]}).then(({violations}) => violations
    .filter((one) => ["serious", "critical"].includes(one.impact))
    .map((one) => [one.id, one.nodes.slice(0, 3).map((node) => node.html)]))"""
DESKTOP, PHONE = 1280, 360
HEIGHTS = {DESKTOP: 800, PHONE: 740}
expect.set_options(timeout=30_000)  # it is reached only by a failure, or on a busy computer


class Browser:
    """Playwright allows one of these in a thread at a time."""

    def __init__(self, playwright):
        self.playwright = playwright
        self.launched = {}

    @contextmanager
    def page(self, web, role=None, width=DESKTOP, *, flags=(), **options):
        """A page of a console that is being served. A script error or a CSP violation fails it.

        Each set of `flags` costs a Chromium of its own. `options` go to Playwright's `new_context`.
        """
        if (flags := tuple(flags)) not in self.launched:
            self.launched[flags] = self.playwright.chromium.launch(
                executable_path=PROGRAM, args=["--disable-gpu", *flags]
            )
        size = {"width": width, "height": HEIGHTS.get(width, 800)}
        faults = []
        with self.launched[flags].new_context(
            base_url=web.url, viewport=size, reduced_motion="reduce", **options
        ) as context:
            if role:
                _, cookie = web.console.sessions.begin(web.account(role))
                context.add_cookies([{"name": web.console.cookie, "value": cookie, "url": web.url}])
            page = context.new_page()
            page.on("pageerror", faults.append)
            page.on("console", lambda said: "Security Policy" in said.text and faults.append(said))
            yield page
        assert faults == []


@contextmanager
def chromium():
    if not PROGRAM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    with sync_playwright() as playwright:
        yield Browser(playwright)


def check(page, name=None):
    """Nothing serious for axe-core, and no sideways scrolling.

    With a `name`, it also saves a screenshot in the folder $PALMGATE_SCREENSHOTS, if that is set.
    """
    page.wait_for_load_state()
    width = page.viewport_size["width"]
    if name and (folder := os.environ.get("PALMGATE_SCREENSHOTS")):
        page.screenshot(path=Path(folder) / f"{name}-{width}.png", full_page=True)
    assert page.evaluate(f"{AXE_SCRIPT};\n{SERIOUS}") == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url
