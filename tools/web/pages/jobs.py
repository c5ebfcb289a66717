"""The progress of long work."""

from starlette.responses import Response

from tools.web import may
from tools.web.core.forms import Failure
from tools.web.core.routing import page_router

router = page_router()


@router.get("/jobs/{job_id}")
def job_page(visit: may.Read, job_id: str) -> Response:
    job = visit.job(job_id)
    if job.state == "running":
        return visit.page("job.html", job=job)
    for note in job.notes:
        visit.tell(note)
    if job.problem and job.submission and not hasattr(visit.request.state, "failure"):
        return visit.form_again(Failure(job.submission, job.problem))
    if job.problem:
        return visit.page("error.html", job.problem.status, problem=job.problem)
    news = job.result if isinstance(job.result, str) else None
    return visit.redirect(job.then.replace("{job}", job.id), news)


@router.post("/jobs/{job_id}/stop")
def stop_job(visit: may.ChangePeople, job_id: str) -> Response:
    (job := visit.job(job_id)).stop()
    return visit.watch(job)
