"""A worker: a warm child for each slot, and a supervisor for each running job."""

import logging
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from app.capacity import Capacity
from app.errors import Problem
from app.jobs.attempt import RETRY_SECONDS, Attempt
from app.jobs.child import Child
from app.jobs.engine import Consumer
from app.jobs.job import Job, Outcome
from app.jobs.registry import Registry
from app.jobs.signals import Signal
from app.logs import log

BEAT_SECONDS = 0.25
SILENCE_SECONDS = 8  # without a heartbeat, after which a job's worker counts as dead
COMMIT_PAUSES = [0.002] * 10 + [0.02] * 10  # seconds between looks at a job that is ending


class Worker:
    def __init__(self, registry: Registry, capacity: Capacity) -> None:
        self._registry, self._capacity = registry, capacity
        self._slots = registry.settings.workers
        self._idle: queue.LifoQueue[Child] = queue.LifoQueue()
        self._threads = ThreadPoolExecutor(4 * self._slots, "attempt")
        self._consumer = Consumer(registry.database, self._slots, self._supervise)
        self._first_seen: dict[tuple[str, str, int | None], float] = {}
        self._working = threading.Event()

    def start(self) -> None:
        while self._idle.qsize() < self._slots:
            self._idle.put(Child(self._registry.settings.max_pixels))
        self._consumer.start()
        self._working.set()
        self._registry.signals.listeners.append(self._on_signal)
        self._consumer.wake()

    def stop(self) -> None:
        """Take no more jobs, finish those that are running, and end the children."""
        if self._working.is_set():
            self._working.clear()
            busy = self._idle.qsize() < self._slots
            self._consumer.stop(self._registry.settings.job_timeout if busy else 0)
        while not self._idle.empty():
            self._idle.get().kill()

    def rescue(self) -> None:
        """Queue again the jobs of workers that have gone silent.

        Silence counts only while this process can see the database: in an outage nobody writes.
        """
        known, self._first_seen = self._first_seen, {}
        beats = self._registry.engine.heartbeats()
        now = time.monotonic()
        self._first_seen = {beat: known.get(beat, now) for beat in beats}
        dead = {beat[1] for beat, seen in self._first_seen.items() if now - seen > SILENCE_SECONDS}
        if dead and self._working.is_set():
            log("requeueing the jobs of silent workers", logging.WARNING, workers=sorted(dead))
            self._consumer.requeue_jobs_of(sorted(dead))

    def _on_signal(self, signal: Signal) -> None:
        if signal.kind == "queued":
            self._consumer.wake()

    def _supervise(self, job_id: str) -> Outcome:
        """Run one attempt, while beating its heart and watching for a cancel."""
        job = self._read(job_id)
        if job is None or job.status != "running":
            self._threads.submit(self._announce, job_id)
            return Outcome()
        attempt = Attempt(job, self._idle.get(), self._registry, self._capacity)
        try:
            outcome = self._threads.submit(attempt.run)
            while not wait([outcome], BEAT_SECONDS).done:
                with suppress(Problem):
                    if attempt.is_current(self._registry.engine.get(job_id)):
                        self._registry.engine.record(job_id, attempt.progress)
                    else:
                        attempt.abandoned.set()
            return outcome.result()
        finally:
            self._idle.put(attempt.child)
            self._threads.submit(self._announce, job_id)

    def _read(self, job_id: str) -> Job | None:
        while True:
            with suppress(Problem):
                return self._registry.engine.get(job_id)
            time.sleep(RETRY_SECONDS)

    def _announce(self, job_id: str) -> None:
        """Tell of a job's end once it has committed, which is just after its supervisor returns."""
        for pause in COMMIT_PAUSES:
            time.sleep(pause)
            job = self._read(job_id)
            if job is None or job.status != "running":
                break
        self._consumer.wake()
        if job and job.finished_at:
            method, seconds = job.ticket.method, job.outcome.seconds
            signal = Signal(kind="ended", job_id=job_id, method=method, seconds=seconds)
            self._registry.signals.send(signal)
            about = {"job_id": job_id, "method": method, "request_id": job.ticket.request_id}
            error = (job.outcome.error or {}).get("code")
            log(f"job {job.status}", logging.INFO, trace=False, error=error, **about)
        time.sleep(COMMIT_PAUSES[-1])
        self._consumer.wake()  # the first may have come before the engine freed the slot
