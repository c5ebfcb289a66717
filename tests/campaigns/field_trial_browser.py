"""What Chromium makes of a page."""

import html
import json
import re
import shutil
import subprocess

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# A headless window cannot be as narrow as a phone, but a frame can.
FRAME = """<!doctype html>
<iframe src="{page}" style="width:{width}px;height:800px;border:0"></iframe>
<pre></pre><script>onload = () => {{
  const page = frames[0].document, root = page.documentElement;
  page.querySelectorAll("details").forEach(one => one.open = true);
  document.querySelector("pre").textContent = JSON.stringify({{
    overflow: root.scrollWidth - root.clientWidth,
    text: page.body.innerText,
    charts: [...page.querySelectorAll("svg")].filter(one => one.getBBox().width > 0).length,
    active: page.querySelectorAll("script, img, iframe, link, [onerror]").length,
  }});
}}</script>"""


def look(page, width):
    """How far it overflows sideways, its text, its drawn charts, and its scripts and fetches."""
    frame = page.with_name("frame.html")
    frame.write_text(FRAME.format(page=page.name, width=width))
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files"]
    options += ["--disable-background-networking", f"--user-data-dir={page.parent / 'chromium'}"]
    command = [CHROMIUM, *options, "--dump-dom", frame.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True)
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", done.stdout, re.DOTALL)[1]))
