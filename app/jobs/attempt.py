"""One worker's go at one job: fetch the order, have a child solve it, store the solution."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from app.capacity import Capacity
from app.errors import Problem
from app.jobs.child import Child
from app.jobs.job import Job, Outcome, Progress
from app.jobs.registry import Registry
from app.logs import log

Returned = TypeVar("Returned")

MOST_RUNS = 3
GLANCE_SECONDS = 0.05
RETRY_SECONDS = 0.5


class AbandonedError(Exception):
    """The job was canceled, deleted, or given to another worker."""


class Attempt:
    def __init__(self, job: Job, child: Child, registry: Registry, capacity: Capacity) -> None:
        self.job, self.child = job, child
        self.progress = Progress(crashes=job.progress.crashes, started_at=job.started_at)
        self.abandoned = threading.Event()
        self._registry, self._capacity = registry, capacity

    def run(self) -> Outcome:
        try:
            with self._memory():
                job = self.job
                waited = {"queue": max(time.time() - job.ticket.accepted_at, 0)}
                order = self._persist(lambda: self._registry.read(job, job.ticket.upload))
                solution, seconds = self._solve_despite_crashes(order)
                return Outcome(solution=self._store(solution), seconds=waited | seconds)
        except Problem as problem:
            return Outcome(error=problem.body())
        except AbandonedError:
            return Outcome()

    def is_current(self, job: Job | None) -> bool:
        return job is not None and (job.status, job.attempt) == ("running", self.job.attempt)

    @contextmanager
    def _memory(self) -> Iterator[None]:
        self._capacity.refuse_if_never_fits(self.job.ticket.memory)
        granted = threading.Event()
        claim = self._capacity.memory.claim(self.job.ticket.memory, granted.set)
        try:
            while not granted.wait(GLANCE_SECONDS):
                self.progress.stage = "waiting for memory"
                self._stop_if_abandoned()
            yield
        finally:
            self._capacity.memory.release(claim)

    def _solve_despite_crashes(self, order: bytes) -> tuple[bytes, dict[str, float]]:
        while self.job.attempt + self.progress.crashes <= MOST_RUNS:
            try:
                if self.child.has_died:
                    self.child = Child(self._registry.settings.max_pixels)
                return self._solve(order)
            except (EOFError, OSError):
                self.child.kill()
                self.progress.crashes += 1
                log("child died", logging.WARNING, job_id=self.job.id)
                self._persist(lambda: self._registry.engine.record(self.job.id, self.progress))
        detail = (
            f"The job was started {MOST_RUNS} times, and each time its process died, perhaps for "
            "lack of memory. Try a smaller image or a lower `max_nodes`."
        )
        raise Problem(500, "crashed", detail)

    def _solve(self, order: bytes) -> tuple[bytes, dict[str, float]]:
        limit = self._registry.settings.job_timeout
        deadline = time.monotonic() + limit
        self.progress.fraction = 0
        self.child.begin(order)
        while time.monotonic() < deadline and not self.abandoned.is_set():
            match self.child.next_message(GLANCE_SECONDS):
                case "progress", (fraction, stage):
                    self.progress.fraction = min(max(fraction, self.progress.fraction), 1)
                    self.progress.stage = stage
                case "refused", body:
                    raise Problem.from_body(body)
                case "solved", seconds:
                    return self.child.solution(), seconds
        self.child.kill()
        self._stop_if_abandoned()
        detail = (
            f"The job was stopped at the time limit of {limit:g} s (EDGECUT_JOB_TIMEOUT). "
            "Try a lower `max_nodes`."
        )
        raise Problem(422, "time_limit", detail)

    def _store(self, solution: bytes) -> str:
        job_id, storage = self.job.id, self._registry.storage
        name = f"solution-{self.job.attempt}.zip"  # so that a stale attempt overwrites nothing
        self.progress.stage = "storing"
        self._persist(lambda: storage.put(job_id, name, solution, accepted=True))
        job = self._persist(lambda: self._registry.engine.get(job_id))
        if self.is_current(job):
            return name
        # It may have been deleted during the write, which must not bring it back.
        with suppress(Problem):
            if job is None or job.status == "canceled":
                storage.erase(job_id)
            else:
                storage.delete(job_id, name)
        raise AbandonedError

    def _persist(self, action: Callable[[], Returned]) -> Returned:
        """Repeat an action through an outage, which is no fault of the job's."""
        while True:
            try:
                return action()
            except Problem as problem:
                if problem.status != 503:
                    raise
                self.progress.stage = f"waiting: {problem.code.replace('_', ' ')}"
            self.abandoned.wait(RETRY_SECONDS)
            self._stop_if_abandoned()

    def _stop_if_abandoned(self) -> None:
        if self.abandoned.is_set():
            raise AbandonedError
