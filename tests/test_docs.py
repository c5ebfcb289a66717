"""The manual's links, anchors and source paths lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
each_page = pytest.mark.parametrize(
    "page", [README, ROOT / "CHANGELOG.md", *MANUAL], ids=lambda page: str(page.relative_to(ROOT))
)


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def links(page):
    """Yields the file and the anchor of each relative link."""
    for target in re.findall(r"\]\((?!https?:)([^)]*)\)", prose(page)):
        name, _, anchor = target.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    """The anchors that GitHub makes from the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


@pytest.mark.parametrize("page", [README, ROOT / "NOTICE", *MANUAL], ids=lambda page: page.name)
def test_source_paths_exist(page):
    """The changelog is left out, since it names paths of earlier releases."""
    path = r"(?<![\w/.-])(?:device|tools|tests|systemd|docs)/[\w/.-]*"
    named = re.findall(path, page.read_text(encoding="utf-8"))
    assert [name for name in named if not (ROOT / name.rstrip(".")).exists()] == []


def test_the_readme_links_to_every_page():
    assert set(MANUAL) - {file for file, _ in links(README)} == set()


def test_the_source_names_only_pages_that_exist():
    sources = [file for top in ("device", "tools", "tests") for file in (ROOT / top).rglob("*.py")]
    named = {
        name
        for file in sources
        for name in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text(encoding="utf-8"))
    }
    assert {name for name in named if not (ROOT / name).exists()} == set()
