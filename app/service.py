"""The life of a process that serves, works, or both: start, housekeeping, and drain."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable

from app.capacity import Capacity
from app.errors import Problem
from app.jobs.child import start_template
from app.jobs.expiry import Expiry
from app.jobs.registry import Registry
from app.jobs.worker import Worker
from app.logs import log, start_logging
from app.settings import Settings, read_settings
from app.warmup import compile_kernels, import_file_libraries

CHORE_SECONDS = 2


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.capacity = Capacity(settings)
        try:
            self.registry = Registry(settings)
        except OSError as error:
            raise SystemExit(
                f"edgecut cannot start: {error}. Point EDGECUT_DATA_DIR, or EDGECUT_STORAGE_URL "
                "if it is set, at a folder that it may write."
            ) from None
        self.worker = Worker(self.registry, self.capacity) if settings.workers else None
        self.ready = threading.Event()
        self._stopping = threading.Event()

    def start(self, *preparations: Callable[[], None]) -> None:
        """Get ready in the background, so that a server can say meanwhile that it is alive."""
        threading.Thread(target=self._live, args=preparations, name="service", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        if self.worker:
            self.worker.stop()
        for helper in multiprocessing.active_children():  # compilers, if it was still starting
            helper.kill()
        log("stopped")

    def _live(self, *preparations: Callable[[], None]) -> None:
        try:
            compile_kernels()
            if self.worker:
                start_template()
            for step in (self.registry.open, *preparations):
                self._outlast_outage(step)
            if self.worker:
                self._outlast_outage(self.worker.start)
        except Exception:
            if not self._stopping.is_set():
                log("cannot start", logging.CRITICAL, trace=True)
                os._exit(1)
        if self._stopping.is_set():
            return
        self.ready.set()
        log("ready", workers=self.settings.workers)

        chores = [Expiry(self.registry).sweep]
        if self.worker:
            chores.append(self.worker.rescue)
        for chore in chores:
            threading.Thread(target=self._repeat, args=[chore], daemon=True).start()
        import_file_libraries()

    def _outlast_outage(self, step: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            try:
                step()
                return
            except Problem as problem:
                log(problem.code, logging.WARNING, cause=str(problem.__cause__))
            self._stopping.wait(CHORE_SECONDS)

    def _repeat(self, chore: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            try:
                self._outlast_outage(chore)
            except Exception:
                log("housekeeping failed", logging.ERROR, trace=True)
            self._stopping.wait(CHORE_SECONDS)


def run_worker() -> None:
    """Work on jobs until SIGTERM or Ctrl-C, then finish those that are running."""
    start_logging()
    settings = read_settings()
    if not settings.workers:
        raise SystemExit("edgecut cannot start: a worker needs EDGECUT_WORKERS of 1 or more.")
    service, told = Service(settings), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: told.set())
    service.start()
    told.wait()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait
    service.stop()
