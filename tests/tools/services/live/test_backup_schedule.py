import json
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from tools.common.errors import SiteError
from tools.common.progress import Feedback
from tools.services import backups, doors
from tools.services.actor import make_site, open_site
from tools.services.alerts import standing
from tools.services.live import backup_schedule
from tools.services.live.alerting import Watcher
from tools.services.live.backup_schedule import back_up_if_due, schedule, set_schedule
from tools.site.privacy import audit, backup

PASSPHRASE = "a long s3cret phrase"


@pytest.fixture
def actor(tmp_path):
    make_site(tmp_path / "site", "test")
    (tmp_path / "copies").mkdir()
    with open_site(tmp_path / "site", "test", Feedback()) as actor:
        doors.set_time_zone(actor, "Asia/Tokyo")
        yield actor


@pytest.fixture
def at(monkeypatch, actor):
    """Run the chore so many hours after midnight in Tokyo. Passphrases are not stretched."""
    numbers = count()
    monkeypatch.setattr(backup, "back_up", lambda _store, path, _passphrase: path.touch())
    monkeypatch.setattr(backup, "dated_name", lambda: f"{next(numbers)}.backup")

    def run(hours):
        class Then(datetime):
            @classmethod
            def now(cls, zone):
                return datetime(2030, 6, 1, 15, tzinfo=UTC) + timedelta(hours=hours)

        monkeypatch.setattr(backup_schedule, "datetime", Then)
        back_up_if_due(actor)
        return sorted(path.name for path in actor.store.folder.parent.glob("copies/*"))

    return run


def test_the_first_backup_is_made_at_once_and_can_be_restored(actor, tmp_path):
    set_schedule(actor, str(tmp_path / "copies"), PASSPHRASE)
    back_up_if_due(actor)
    (file,) = (tmp_path / "copies").iterdir()
    assert backups.restore(file, tmp_path / "again", "test", PASSPHRASE) == (0, 0)
    assert "s3cret" not in json.dumps(audit.entries(actor.store)) + repr(schedule(actor))


def test_one_is_made_each_night_and_only_its_own_old_ones_are_deleted(actor, tmp_path, at):
    (tmp_path / "copies/by-hand.backup").touch()
    set_schedule(actor, str(tmp_path / "copies"), PASSPHRASE, keep=2)
    assert at(12) == at(26.9) == ["0.backup", "by-hand.backup"]
    assert at(27) == at(40) == ["0.backup", "1.backup", "by-hand.backup"]
    assert at(110) == ["1.backup", "2.backup", "by-hand.backup"]  # the server was off at night


def test_a_failure_is_alerted_and_tried_again_after_an_hour(actor, tmp_path, at):
    set_schedule(actor, str(tmp_path / "copies"), PASSPHRASE)
    (tmp_path / "copies").rmdir()
    watcher = Watcher(lambda _: [], lambda: None)
    at(12)
    watcher.step(actor)
    assert "no such folder" in schedule(actor).failure
    assert [(one.kind, one.ended_at) for one in standing.alerts(actor, 9)] == [("backup", None)]
    (tmp_path / "copies").mkdir()
    assert (at(12.5), at(13)) == ([], ["0.backup"])
    watcher.step(actor)
    assert standing.alerts(actor, 9)[0].ended_at


@pytest.mark.parametrize(
    ("folder", "passphrase", "why"),
    [
        ("{}/nowhere", PASSPHRASE, "no such folder"),
        (".", PASSPHRASE, "whole path"),
        ("{}/site", PASSPHRASE, "site's own folder"),
        ("{}/copies", None, "at least 12"),
    ],
)
def test_a_schedule_that_cannot_work_is_refused(actor, tmp_path, folder, passphrase, why):
    with pytest.raises(SiteError, match=why):
        set_schedule(actor, folder.format(tmp_path), passphrase)
