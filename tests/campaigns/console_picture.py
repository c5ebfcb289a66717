"""`python -m tests.campaigns.console_picture FILE`: the README's screenshot, from the demo."""

import io
import sys

from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.demo import running_demo

CALLERS = (
    ("Workshop", "A member"),
    ("Front door", "A stranger"),
    ("Front door", "A member"),
    ("Workshop", "A print"),
    ("Front door", "A member"),
)


def main(path):
    with running_demo() as demo, chromium() as browser, browser.page(demo) as page:
        page.set_viewport_size({"width": 1280, "height": 680})
        page.goto(demo.link)
        for number, (door, who) in enumerate(CALLERS, 1):
            buttons = page.get_by_role("group", name=f"Send someone to {door}")
            buttons.get_by_role("button", name=who).click()
            expect(page.locator("#latest li")).to_have_count(number, timeout=60_000)
        page.get_by_role("button", name="Hold open Workshop").click()
        page.locator("#confirm-yes").click()
        expect(page.get_by_text("min left")).to_be_visible(timeout=60_000)
        page.reload()
        Image.open(io.BytesIO(page.screenshot())).save(path, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
