import io
import sqlite3
from contextlib import closing

import pyrage
import pytest

from tools.common.errors import SiteError
from tools.site.db.store import DATABASE, Store
from tools.site.people import people
from tools.site.privacy import backup

PASSPHRASE = "crème brûlée at noon"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A site, and its backup. Another command writes while the backup is being encrypted."""
    folder = tmp_path_factory.mktemp("backup")

    def encrypt_io(*arguments, real=pyrage.encrypt_io):
        with Store(folder / "site") as other:
            people.add(other, "Latecomer")
        real(*arguments)

    with Store(folder / "site", create=True) as store, pytest.MonkeyPatch.context() as patch:
        people.add(store, "Lovelace")
        store.db.execute("INSERT INTO settings VALUES ('signing_key', randomblob(32))")
        patch.setattr(pyrage, "encrypt_io", encrypt_io)
        backup.back_up(store, folder / "a.backup", PASSPHRASE)
    return folder / "a.backup"


def settings(site):
    with closing(sqlite3.connect(site / DATABASE)) as db:
        return db.execute("SELECT * FROM settings").fetchall()


def test_a_backup_leaves_nothing_in_the_clear(saved):
    assert b"Lovelace" not in saved.read_bytes()
    assert {path.name for path in saved.parent.rglob("*")} == {"site", DATABASE, saved.name}


@pytest.mark.parametrize("size", [4096, 300_000])
@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_write_that_fails_is_never_taken_for_a_whole_backup(size, failure):
    class Full(io.BytesIO):
        def write(self, data):
            if self.tell() + len(data) > size:
                raise failure
            return super().write(data)

    key = pyrage.x25519.Identity.generate().to_public()
    with pytest.raises(failure):
        backup.encrypt(io.BytesIO(bytes(size)), Full(), key)


def test_a_site_comes_back_as_it_was_when_the_backup_began(saved, palmgate, tmp_path):
    (secret := tmp_path / "secret.txt").write_text(f"{PASSPHRASE}\r\n", "utf-16")
    palmgate("restore", saved, new := tmp_path / "new", "--passphrase-file", secret)
    assert [one["name"] for one in palmgate("--site", new, "people", "--json").lines] == [
        "Lovelace"
    ]
    assert settings(new) == settings(saved.parent / "site")
    assert [path.stat().st_mode & 0o777 for path in (new, *new.iterdir())] == [0o700, 0o600]
    assert str(saved) in palmgate("--site", new, "erase", "Lovelace", "--yes").out


@pytest.mark.parametrize(
    ("spoil", "passphrase", "message"),
    [
        (lambda data: data, "another passphrase", "wrong passphrase"),
        (lambda data: data[:-1], PASSPHRASE, "cut short"),
        (lambda data: data[:100], PASSPHRASE, "cut short"),
        (lambda data: b"", PASSPHRASE, "not a Palmgate backup"),
        (lambda data: data.replace(b"backup 1", b"backup 2"), PASSPHRASE, "newer Palmgate"),
    ],
)
def test_a_failed_restore_says_why_and_leaves_nothing(saved, tmp_path, spoil, passphrase, message):
    (tmp_path / "spoilt").write_bytes(spoil(saved.read_bytes()))
    with pytest.raises(SiteError, match=message):
        backup.restore(tmp_path / "spoilt", tmp_path / "new", passphrase)
    assert not (tmp_path / "new").exists()


def test_no_site_is_overwritten_and_no_weak_passphrase_taken(
    saved, palmgate, tmp_path, monkeypatch
):
    assert "--passphrase-file" in palmgate("backup", tmp_path, status=2).err
    monkeypatch.setenv("PALMGATE_PASSPHRASE", "secret")
    assert "at least 12" in palmgate("backup", tmp_path, status=2).err
    monkeypatch.setenv("PALMGATE_PASSPHRASE", PASSPHRASE)
    assert "already holds a site" in palmgate("restore", saved, status=2).err
    assert "is no backup" in palmgate("backup", palmgate.site / DATABASE, status=2).err
    assert "palmgate-20" in palmgate("backup", tmp_path).out


@pytest.mark.parametrize("refusals", [2, backup.TIMINGS])
def test_a_busy_computer_is_not_taken_for_a_wrong_passphrase(
    saved, tmp_path, monkeypatch, refusals
):
    answers = iter(range(refusals))

    def decrypt(*arguments, real=pyrage.passphrase.decrypt):
        if next(answers, None) is not None:
            raise pyrage.DecryptError("Excessive work parameter for passphrase.")
        return real(*arguments)

    monkeypatch.setattr(pyrage.passphrase, "decrypt", decrypt)
    if refusals < backup.TIMINGS:
        backup.restore(saved, tmp_path / "new", PASSPHRASE)
        assert settings(tmp_path / "new") == settings(saved.parent / "site")
    else:
        with pytest.raises(SiteError, match="too busy or too slow"):
            backup.restore(saved, tmp_path / "new", PASSPHRASE)
