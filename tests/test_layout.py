"""The rules of the layout that import-linter cannot check."""

from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
MOST_FILES = 20


def test_no_source_folder_has_too_many_files():
    sources = (
        path for top in ("device", "tools", "systemd") for path in (ROOT / top).rglob("*.py")
    )
    counts = Counter(path.parent.relative_to(ROOT).as_posix() for path in sources)
    assert "device/pipeline" in counts
    assert {folder: count for folder, count in counts.items() if count > MOST_FILES} == {}
