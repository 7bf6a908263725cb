"""`POST /v1/METHOD`: compute here, wait for a worker, or answer with a job."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from starlette.background import BackgroundTask
from starlette.requests import ClientDisconnect

from app.api.desk import PATIENCE_SECONDS, Desk, desk_of
from app.api.headers import idempotency_key, preferences, preferred_wait, query
from app.api.jobs import job_response, job_url, render_job
from app.api.openapi import method_operation
from app.api.responses import Download
from app.api.uploads import read_order
from app.errors import REFUSALS, Problem, as_problem
from app.jobs.job import Job
from app.methods import ROUTES, Route
from app.pipeline import Task


def add_methods(router: APIRouter) -> None:
    for route in ROUTES.values():
        _add_method(router, route)


def _add_method(router: APIRouter, route: Route) -> None:
    @router.post(f"/v1/{route.path}", **method_operation(route))
    async def call(request: Request) -> Response:
        desk, settings = desk_of(request), desk_of(request).settings
        query(request)
        order = await read_order(
            request, route.name, settings.max_upload_bytes, desk.capacity.transfers
        )
        as_job = "respond-async" in preferences(request)
        task = await desk.examine(request, order, solve=not (as_job or route.slow))
        if isinstance(task, Download):
            return task
        if as_job:
            return await _accept(desk, request, task)
        if route.slow:
            async with desk.capacity.waiting_calls.reserved(1, PATIENCE_SECONDS):
                return await _wait_for_worker(desk, request, task)
        return await desk.compute(
            request, task.memory(task.options.outputs), lambda: desk.solve(task)
        )


async def _accept(desk: Desk, request: Request, task: Task) -> Response:
    owner = request.state.owner
    job_id = await desk.file(desk.registry.submit, task, owner, idempotency_key(request))
    try:
        job = await desk.wait_for_end(
            job_id, owner, preferred_wait(request, desk.settings.wait_timeout)
        ) or await desk.file(desk.registry.find, job_id, owner)
    except Problem as problem:
        raise _pointing_at(problem, request, job_id) from None
    headers = {"Location": job_url(request, job_id), "Preference-Applied": "respond-async"}
    return job_response(request, job, 202, headers)


async def _wait_for_worker(desk: Desk, request: Request, task: Task) -> Response:
    key = idempotency_key(request)
    job_id = await desk.file(desk.registry.submit, task, request.state.owner, key)

    async def discard(running: bool = False) -> None:
        # A job with a key is kept, for the retry that the key is there to serve.
        with suppress(Problem):  # in an outage it is left to expire
            if key is None:
                if running:
                    await desk.file(desk.registry.cancel, job_id)
                await desk.file(desk.registry.erase, job_id)

    try:
        job = await _outwait_client(desk, request, job_id)
        if job.outcome.error:
            raise Problem.from_body(job.outcome.error)
        task.seconds = job.outcome.seconds
        response = await render_job(
            request, job, task, task.options.outputs, patience=desk.settings.wait_timeout
        )
    except ClientDisconnect:
        await discard(running=True)
        raise
    except REFUSALS as refusal:
        problem = as_problem(refusal)
        if problem.status in (503, 504):
            raise _pointing_at(problem, request, job_id) from None
        await discard()
        raise
    response.background = BackgroundTask(discard)
    return response


async def _outwait_client(desk: Desk, request: Request, job_id: str) -> Job:
    """Return the job once it has ended, unless the client leaves or the time runs out."""
    seconds = desk.settings.wait_timeout
    ended = asyncio.create_task(desk.wait_for_end(job_id, request.state.owner, seconds))
    left = asyncio.ensure_future(request.receive())  # after the body, only a disconnect can come
    done, pending = await asyncio.wait((ended, left), return_when=asyncio.FIRST_COMPLETED)
    for waiter in pending:
        waiter.cancel()
    if left in done:
        raise ClientDisconnect
    if (job := ended.result()) is None:
        detail = (
            f"The job did not end within {seconds:g} s (EDGECUT_WAIT_TIMEOUT). It goes on: "
            f"follow it at {job_url(request, job_id)}."
        )
        raise Problem(504, "wait_timeout", detail)
    return job


def _pointing_at(problem: Problem, request: Request, job_id: str) -> Problem:
    """Tell the client where to find a job that outlives its request."""
    problem.headers["Location"] = job_url(request, job_id)
    problem.members["job_id"] = job_id
    return problem
