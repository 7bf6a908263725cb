"""`/v1/jobs`: follow a job, fetch its outputs, stop it or erase it."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from fastapi import APIRouter, Request, Response

from app.api.desk import PATIENCE_SECONDS, desk_of
from app.api.headers import preferred_wait, query
from app.api.openapi import RECUT, JobBody, ProblemBody, job_operation, output_operation
from app.api.responses import Download, download
from app.errors import Problem
from app.forms import outputs_at
from app.jobs.archives import unpack_order, unpack_solution
from app.jobs.job import Job
from app.methods import ROUTES
from app.pipeline import Task


def add_jobs(router: APIRouter) -> None:
    router.get("/v1/jobs/{id}", **job_operation("get_job", waits=True))(get_job)
    router.get("/v1/jobs/{id}/outputs/{name}", **output_operation("get_output"))(get_output)
    router.post("/v1/jobs/{id}/cancel", **job_operation("cancel_job"))(cancel_job)
    router.delete("/v1/jobs/{id}", **job_operation("delete_job", empty=True))(delete_job)


async def get_job(request: Request) -> Response:
    """A job's status and progress. With `Prefer: wait=N`, wait up to N seconds for its end."""
    query(request)
    desk, job = desk_of(request), await _find(request)
    if not job.finished_at and (seconds := preferred_wait(request, desk.settings.wait_timeout)):
        job = await desk.wait_for_end(job.id, job.owner, seconds) or await _find(request)
    return job_response(request, job)


async def get_output(request: Request) -> Response:
    """Any output of the job's method, drawn from the stored solution without solving again."""
    desk, job, name = desk_of(request), await _find(request), request.path_params["name"]
    route = ROUTES[job.ticket.method]
    cut = query(request, RECUT if hasattr(route.method.result, "recut") else ())
    if name not in (outputs := outputs_at(route)):
        detail = f"{job.ticket.method} has no output {name!r:.60}. It has {', '.join(outputs)}."
        raise Problem(404, "output_not_found", detail)
    _require_success(job)

    def reopen() -> Task:
        order = unpack_order(desk.registry.read(job, job.ticket.upload))
        # It was within the limit when it was accepted.
        return Task(order, max_pixels=2**62)

    task = await desk.file(reopen)
    if desk.capacity.transfers.free <= 0:
        raise desk.capacity.transfers.exhausted()
    desk.hold(request, len(task.order.image) + len(task.order.mask or b""))
    return await render_job(request, job, task, [name], cut=cut)


async def cancel_job(request: Request) -> Response:
    """Stop a job. One that has already ended stays as it is."""
    query(request)
    desk, job = desk_of(request), await _find(request)
    if not job.finished_at:
        await desk.file(desk.registry.cancel, job.id)
    return job_response(request, await _find(request))


async def delete_job(request: Request) -> Response:
    """Stop a job, and erase all of its data."""
    query(request)
    desk, job = desk_of(request), await _find(request)
    await desk.file(desk.registry.cancel, job.id)
    await desk.file(desk.registry.erase, job.id)
    return Response(status_code=204)


async def render_job(
    request: Request,
    job: Job,
    task: Task,
    names: Sequence[str],
    cut: dict[str, Any] | None = None,
    patience: float = PATIENCE_SECONDS,
) -> Download:
    desk = desk_of(request)
    solution = _require_success(job)

    def render() -> Download:
        result: Any = unpack_solution(desk.registry.read(job, solution), task)
        if cut:
            with task.timing("compute"):
                result = result.recut(**cut)
        return download(task, result, names, desk.capacity)

    return await desk.compute(request, task.memory(names), render, patience)


def job_url(request: Request, job_id: str) -> str:
    return f"{desk_of(request).settings.root_path}/v1/jobs/{job_id}"


def job_response(
    request: Request, job: Job, status: int = 200, headers: dict[str, str] | None = None
) -> Response:
    succeeded, running = job.status == "succeeded", job.status == "running"
    names = outputs_at(ROUTES[job.ticket.method]) if succeeded else {}
    retention = timedelta(seconds=desk_of(request).settings.retention)
    body = JobBody(
        id=job.id,
        method=job.ticket.method,
        status=job.status,
        progress=1 if succeeded else 0 if job.status == "queued" else job.progress.fraction,
        stage=job.progress.stage if running else job.status,
        created_at=job.created_at,
        started_at=job.started_at,
        finished_at=job.finished_at,
        expires_at=job.finished_at and job.finished_at + retention,
        error=ProblemBody(**job.outcome.error) if job.outcome.error else None,
        outputs={name: f"{job_url(request, job.id)}/outputs/{name}" for name in names},
    )
    headers = {"Cache-Control": "no-store", **(headers or {})}
    return Response(body.model_dump_json(), status, headers, "application/json")


async def _find(request: Request) -> Job:
    desk = desk_of(request)
    return await desk.file(desk.registry.find, request.path_params["id"], request.state.owner)


def _require_success(job: Job) -> str:
    """Return the name of the job's solution."""
    if job.outcome.solution:
        return job.outcome.solution
    if job.outcome.error:
        raise Problem(409, "job_failed", f"The job failed. {job.outcome.error['detail']}")
    if job.status == "canceled":
        raise Problem(409, "job_canceled", "The job was canceled, so it has no outputs.")
    detail = f"The job is still {job.status}. Ask for it with `Prefer: wait=N` to await its end."
    raise Problem(409, "job_not_finished", detail)
