import io
import json
from dataclasses import dataclass
from functools import cache

import cv2
import pytest
from PIL import Image

from tools.cli.main import main
from tools.demo.hands import Hand
from tools.site.db.store import Store


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


class Palmgate:
    """The command, run in this process on a new site."""

    def __init__(self, site, capsys):
        self.site, self.capsys = site, capsys

    def __call__(self, *arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        result = Result(stop.value.code, *self.capsys.readouterr())
        assert "Traceback" not in result.err
        assert status in (None, result.status), result
        return result

    def who(self, *images):
        return [line["person"] for line in self("identify", "--json", *images, status=None).lines]

    def palms(self):
        """Everyone's name, and the number of images of each of their palms."""
        everyone = self("people", "--json").lines
        return {one["name"]: [len(palm["images"]) for palm in one["palms"]] for one in everyone}

    def sql(self, statement):
        with Store(self.site) as store:
            return store.db.execute(statement).fetchall()


@pytest.fixture
def palmgate(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PALMGATE_SITE", str(tmp_path / "site"))
    run = Palmgate(tmp_path / "site", capsys)
    run("init")
    return run


@pytest.fixture
def type_in(monkeypatch):
    """type_in("1", "y") makes standard input a terminal at which those lines are typed."""

    class Keyboard(io.StringIO):
        def isatty(self):
            return True

    return lambda *lines: monkeypatch.setattr("sys.stdin", Keyboard("\n".join(lines) + "\n"))


@pytest.fixture(scope="session")
def photo(tmp_path_factory):
    """photo("1L", 2) is the file of a third presentation of person 1's left hand."""
    folder = tmp_path_factory.mktemp("photos")

    @cache
    def hand(name):
        return Hand(int(name[:-1]), left=name.endswith("L"))

    @cache
    def save(name, shot=0, blur=0):
        frame = hand(name).show(shot)
        path = folder / f"{name}-{shot}-{blur}.png"
        Image.fromarray(cv2.GaussianBlur(frame, (0, 0), blur) if blur else frame).save(path)
        return path

    return save


@pytest.fixture(scope="session")
def photos(photo):
    return lambda name, count=3: [photo(name, shot) for shot in range(count)]
