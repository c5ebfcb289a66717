import csv
import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.logbook import Logbook
from tools.common.names import show_id
from tools.logs.store import take_in
from tools.services import doors, people
from tools.services.history import downloads
from tools.site.privacy import copies
from tools.web.pages import log

NAME = "=<script>alert(1)</script>"


@pytest.fixture
def person(web):
    book, now = Logbook(), time.time()
    with web.actor() as actor:
        person, _ = people.add(actor, NAME, {"staff_number": "S-7"}, namesake=False)
        for minute in range(60):
            book.write(time=now - 4000 + 60 * minute, decision="granted", person=show_id(person.id))
        book.write(time=now - 3, decision="refused", reason="no_match", person=None)
        book.write("alarm", now - 2, alarm="tamper", raised=True)
        detail = "no gallery is installed: run `palmgate-door install`"
        book.write("fault", now - 1, fault="gallery", raised=True, detail=detail)
        take_in(actor.store, doors.pair(actor, "front", book.key, replace=False)[0], book.lines)
    return person


def test_the_api_pages_and_filters_the_log(web, person):
    api = web.api("viewer")
    first = api.get("/api/events", params={"person": "S-7"}).json()
    rest = api.get("/api/events", params={"person": "S-7", "before": first["older"]}).json()
    events = first["items"] + rest["items"]
    assert [one["event"]["seq"] for one in events] == list(range(60, 0, -1))
    assert (events[0]["name"], events[0]["staff_number"], rest["older"]) == (NAME, "S-7", None)
    (refused,) = api.get("/api/events?decision=refused&door=front&since=1h").json()["items"]
    assert refused["text"] == "Refused: not recognised"
    assert api.get("/api/events?kind=nonsense").status_code == 422


def test_the_page_keeps_a_filter_that_fails_and_names_no_command(web, person):
    client = web.client("viewer")
    page = client.get("/log").text
    assert "no gallery is installed<" in page
    assert "<script>alert" not in page
    failed = client.get("/log?person=Nobody&since=2026-01-01")
    assert failed.status_code == 404
    assert 'value="Nobody"' in failed.text
    assert 'value="2026-01-01"' in failed.text


@pytest.mark.parametrize("patience", [60, 0])
def test_an_export_has_staff_numbers_and_is_remembered(web, person, monkeypatch, patience):
    monkeypatch.setattr(log, "_is_done_soon", lambda job: patience and job.finished.wait(patience))
    client = web.client("reception")
    answer = client.get("/log/export?decision=granted&names=true")
    if not patience:
        web.console.jobs.wait(60)
        ready = client.get(answer.url.path)
        assert "60 events" in ready.text
        answer = client.get(f"{ready.url.path}/file")
    rows = list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))
    assert [(row["name"], row["staff_number"]) for row in rows] == [(f"'{NAME}", "S-7")] * 60
    with web.actor() as actor:
        assert "Rita Reception" in copies.holding(actor.store, person.id)[0].place


def test_an_export_without_names_has_no_staff_numbers(web, person):
    for form in "csv", "jsonl":
        text = web.api("viewer").get(f"/api/events/export?format={form}").text
        assert (show_id(person.id) in text, "S-7" in text, "script" in text) == (True, False, False)


def test_the_report_opens_with_a_verdict_and_names_no_command(web, person, monkeypatch):
    monkeypatch.setattr(log, "BRIEF", 60)
    client = web.client("viewer")
    report = client.get("/api/report").json()
    assert (
        report["verdict"] == "2 things need attention, 1 of them for the security of the building."
    )
    page = client.get("/report").text
    assert page.index(report["verdict"]) < page.index("Inspect the reader at front")
    assert "`" not in page
    whole = client.get("/api/report/page")
    assert report["verdict"] in whole.text
    assert "attachment" in whole.headers["content-disposition"]
    assert client.get("/report?since=never").status_code == 422


def test_a_viewers_reports_and_exports_cannot_take_up_the_whole_server(web, person, monkeypatch):
    meeting, viewer = threading.Barrier(downloads.MOST_AT_ONCE + 1, timeout=60), web.api("viewer")

    def write(*_, **__):
        meeting.wait()
        meeting.wait()
        return 0, []

    with monkeypatch.context() as slow, ThreadPoolExecutor() as pool:
        slow.setattr(downloads.exports, "write", write)
        running = pool.map(viewer.get, ["/api/events/export"] * downloads.MOST_AT_ONCE)
        meeting.wait()
        refused = [viewer.get(f"/api/{path}").status_code for path in ("report", "events/export")]
        meeting.wait()
        assert (refused, {one.status_code for one in running}) == ([429, 429], {200})
    assert viewer.get("/api/report").status_code == 200
