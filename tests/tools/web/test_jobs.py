import threading

import pytest

from tests.support.rig import until
from tools.common.errors import BusyError, ConflictError, Remedy
from tools.services import erasure, people
from tools.web.core import jobs
from tools.web.core.forms import Submission
from tools.web.core.jobs import Job


def start(web, work, **options):
    job = Job("Counting", f"account {web.account('admin').id}", **options)
    return web.console.jobs.start(job, lambda: work(job))


def test_a_job_shows_its_progress_to_its_owner_alone_and_leads_on(web):
    halfway, go_on, client = threading.Event(), threading.Event(), web.client("admin")

    def work(job):
        with job.progress("Sheep") as advance:
            advance(3, 6)
            job.note("one is black")
            halfway.set()
            go_on.wait()
        return "All are counted."

    job = start(web, work, then="/tokens?after={job}")
    halfway.wait()
    seen = client.get(f"/api/jobs/{job.id}").json()
    assert (seen["task"], seen["done"], seen["notes"]) == ("Sheep", 3, ["One is black."])
    assert "3 of 6" in client.get(f"/jobs/{job.id}").text
    assert web.api("admin").get(f"/api/jobs/{job.id}").status_code == 404
    go_on.set()
    job.finished.wait()
    page = client.get(f"/jobs/{job.id}")
    assert (page.url.params["after"], "All are counted." in page.text) == (job.id, True)


def test_a_job_that_fails_leads_back_to_its_form(web):
    def work(_):
        raise ConflictError("there are no sheep", Remedy.REPEAT)

    job = start(web, work, submission=Submission("/tokens", "/tokens#", {"name": ["typed"]}))
    job.finished.wait()
    page = (client := web.client("admin")).get(f"/jobs/{job.id}")
    assert page.status_code == 409
    assert all(text in page.text for text in ("There are no sheep.", "try again", 'value="typed"'))
    assert client.get(f"/api/jobs/{job.id}").json()["problem"]["remedy"] == "repeat"


def test_only_so_many_jobs_run_and_old_results_are_dropped(web, monkeypatch):
    go_on = threading.Event()
    running = [start(web, lambda _: go_on.wait()) for _ in range(jobs.MOST_UNFINISHED)]
    with pytest.raises(BusyError):
        start(web, lambda _: None)
    go_on.set()
    web.console.jobs.wait(60)
    monkeypatch.setattr(jobs, "KEPT", 0)
    assert web.client("admin").get(f"/api/jobs/{running[0].id}").status_code == 404


def test_the_server_forgets_jobs_that_may_name_someone_whom_a_command_erases(web, monkeypatch):
    go_on = threading.Event()
    with web.serving(), web.actor() as actor:
        ada, _ = people.add(actor, "Ada", {}, namesake=False)
        start(web, lambda _: "Ada is enrolled.").finished.wait()
        running = start(web, lambda _: go_on.wait())
        erasure.erase(actor, ada)
        until(lambda: list(web.console.jobs._jobs) == [running.id])
        go_on.set()
        running.finished.wait()
        assert web.client("admin").get(f"/api/jobs/{running.id}").json()["state"] == "done"
        monkeypatch.setattr(jobs, "KEPT_AFTER_ERASURE", 0)
        people.add(actor, "Bo", {}, namesake=False)
        until(lambda: not web.console.jobs._jobs)


def test_a_job_that_is_stopped_early_never_begins_to_wait(web):
    def work(job):
        go_on.wait()
        with job.waiting(lambda: None):
            return "It waited."

    go_on, client = threading.Event(), web.client("admin")
    willing, unwilling = start(web, work, can_stop=True), start(web, work)
    stops = [client.post(f"/api/jobs/{job.id}/stop") for job in (willing, unwilling)]
    assert [one.status_code for one in stops] == [202, 409]
    go_on.set()
    assert web.finished(client, stops[0])["problem"]["message"] == "It was stopped."
    assert unwilling.result == "It waited."
