"""The progress and the result of long work."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from tools.web import may
from tools.web.core.jobs import Job
from tools.web.core.problems import Problem
from tools.web.core.routing import api_router

router = api_router("Jobs")


class JobOut(BaseModel):
    id: str
    title: str
    state: Literal["running", "done", "failed"]
    task: str | None = Field(description="The step that it has reached.")
    done: int
    total: int | None
    notes: list[str]
    result: Any = Field(description="Once it is done. The route that started it says what it is.")
    problem: Problem | None

    @classmethod
    def of(cls, job: Job) -> "JobOut":
        """A result that is neither a model nor a text is for a page, and is left out."""
        return cls(
            id=job.id,
            title=job.title,
            state=job.state,
            task=job.task,
            done=job.done,
            total=job.total,
            notes=[note.text for note in job.notes],
            result=job.result if isinstance(job.result, BaseModel | str) else None,
            problem=job.problem,
        )


@router.get("/jobs/{job_id}")
def get_job(visit: may.Read, job_id: str) -> JobOut:
    """Only whoever started a job can see it, until an hour after it ends."""
    return JobOut.of(visit.job(job_id))


@router.post("/jobs/{job_id}/stop", status_code=202)
def stop_job(visit: may.ChangePeople, job_id: str) -> JobOut:
    """End an enrolment at a reader, so that the door serves again. A finished hand is kept."""
    (job := visit.job(job_id)).stop()
    return JobOut.of(job)
