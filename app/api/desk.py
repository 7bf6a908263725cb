"""How handlers get slow things done without blocking the event loop."""

import asyncio
import contextvars
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from typing import ParamSpec, TypeVar

from starlette.requests import Request

from app import metrics
from app.api.responses import Download, download
from app.errors import Problem
from app.jobs.database import CONNECTIONS
from app.jobs.job import Job
from app.jobs.signals import Signal
from app.pipeline import Order, Task
from app.service import Service
from core.threads import occupying_a_core

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

PATIENCE_SECONDS = 10  # in line for memory or a core, before a request is refused
POLL_SECONDS = 0.25
SPARE_THREADS = 4  # so that headers are read, and bad files refused, while all others compute


class Desk:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.settings, self.capacity = service.settings, service.capacity
        self.registry = service.registry
        self._computing = ThreadPoolExecutor(self.capacity.threads.total + SPARE_THREADS, "compute")
        # Apart, so that an outage cannot hold up the methods that need no job.
        self._filing = ThreadPoolExecutor(CONNECTIONS, "jobs")
        self._watchers: dict[str, set[Callable[[], object]]] = defaultdict(set)
        self.registry.signals.listeners.append(self._on_signal)

    async def file(
        self, action: Callable[Arguments, Returned], *args: Arguments.args, **kw: Arguments.kwargs
    ) -> Returned:
        """Do something that waits for the database or storage."""
        return await _in_thread(self._filing, lambda: action(*args, **kw))

    async def examine(self, request: Request, order: Order, *, solve: bool) -> Task | Download:
        """Check an order. If there is room to `solve` it now, do so, sparing a change of thread."""

        def work() -> Task | Download:
            task, capacity = Task(order, self.settings.max_pixels), self.capacity
            memory = task.memory(task.options.outputs)
            capacity.refuse_if_never_fits(memory)
            with capacity.threads.if_free(1) as thread, capacity.memory.if_free(memory) as room:
                return self.solve(task) if solve and thread and room else task

        answer = await _in_thread(self._computing, work)
        if isinstance(answer, Download):
            self.hold(request, len(answer.body))
        return answer

    def solve(self, task: Task) -> Download:
        """Answer in this thread."""
        with occupying_a_core():
            response = download(task, task.solve(), task.options.outputs, self.capacity)
        metrics.COMPUTE_SECONDS.labels(task.order.method).observe(task.seconds["compute"])
        return response

    async def compute(
        self,
        request: Request,
        memory: int,
        work: Callable[[], Download],
        patience: float = PATIENCE_SECONDS,
    ) -> Download:
        """Make a response, once there is memory and a thread for it."""
        capacity, deadline = self.capacity, time.monotonic() + patience
        capacity.refuse_if_never_fits(memory)
        async with (
            capacity.threads.reserved(1, patience),
            capacity.memory.reserved(memory, deadline - time.monotonic()),
        ):
            response = await _in_thread(self._computing, work)
        self.hold(request, len(response.body))
        return response

    def hold(self, request: Request, size: int) -> None:
        """Count a file that stays in memory until the request ends."""
        self.capacity.transfers.spend(size)
        request.state.held.callback(self.capacity.transfers.spend, -size)

    async def wait_for_end(self, job_id: str, owner: str, seconds: float) -> Job | None:
        """Return a job as soon as it has ended, or None if it has not in this time."""
        ended, loop = asyncio.Event(), asyncio.get_running_loop()
        deadline = loop.time() + seconds

        def wake() -> None:
            loop.call_soon_threadsafe(ended.set)

        self._watchers[job_id].add(wake)
        try:
            while loop.time() < deadline:
                with suppress(TimeoutError):
                    await asyncio.wait_for(ended.wait(), min(POLL_SECONDS, deadline - loop.time()))
                ended.clear()
                try:
                    job = await self.file(self.registry.find, job_id, owner)
                except Problem as problem:
                    if problem.status != 503:  # the job will outlast an outage, so the wait does
                        raise
                else:
                    if job.finished_at:
                        return job
            return None
        finally:
            self._watchers[job_id].remove(wake)
            if not self._watchers[job_id]:
                del self._watchers[job_id]

    def _on_signal(self, signal: Signal) -> None:
        if signal.kind == "ended":
            for wake in list(self._watchers.get(signal.job_id, ())):
                wake()
        if "compute" in signal.seconds:
            metrics.WAIT_SECONDS.labels(signal.method).observe(signal.seconds["queue"])
            metrics.COMPUTE_SECONDS.labels(signal.method).observe(signal.seconds["compute"])


def desk_of(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


async def _in_thread(pool: Executor, work: Callable[[], Returned]) -> Returned:
    context = contextvars.copy_context()  # carries the request's id
    return await asyncio.get_running_loop().run_in_executor(pool, context.run, work)
