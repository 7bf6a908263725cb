"""The process that computes a job. Native code cannot be interrupted, but a process can."""

import logging
import multiprocessing
import multiprocessing.forkserver
import os
import signal
from multiprocessing.connection import Connection
from typing import Any, Literal

from app.errors import REFUSALS, as_problem, internal_error
from app.jobs.archives import pack_solution, unpack_order
from app.logs import log, start_logging
from app.pipeline import Task
from core.processes import follow_parent
from core.progress import listening, report

# A fraction and stage; or, last, the seconds by stage or a problem's body.
Message = tuple[Literal["progress", "solved", "refused"], Any]

# Children fork from a process that has loaded the kernels, so a killed one is replaced at once.
_context = multiprocessing.get_context("forkserver")


def start_template() -> None:
    """Begin loading the process that children fork from, and return without waiting."""
    _context.set_forkserver_preload(["app.jobs.template"])
    multiprocessing.forkserver.ensure_running()


class Child:
    """The worker's end. Its calls raise `EOFError` or `OSError` if the process has died."""

    def __init__(self, max_pixels: int) -> None:
        self._pipe, theirs = _context.Pipe()
        self._process = _context.Process(target=_serve, args=(theirs, max_pixels), daemon=True)
        with theirs:
            self._process.start()

    @property
    def has_died(self) -> bool:
        """Ask this between jobs, when a live child has nothing to say."""
        return self._pipe.closed or self._pipe.poll()

    def begin(self, order: bytes) -> None:
        self._pipe.send_bytes(order)

    def next_message(self, patience: float) -> Message | None:
        return self._pipe.recv() if self._pipe.poll(patience) else None

    def solution(self) -> bytes:
        """Read what follows the message "solved"."""
        return self._pipe.recv_bytes()

    def kill(self) -> None:
        self._pipe.close()
        self._process.kill()


def _serve(pipe: Connection, max_pixels: int) -> None:
    follow_parent()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # systemd tells all to stop; the worker drains
    start_logging()
    try:
        with listening(lambda fraction, stage: pipe.send(("progress", (float(fraction), stage)))):
            while True:
                _solve(pipe, pipe.recv_bytes(), max_pixels)
    except (EOFError, ConnectionError):
        os._exit(0)


def _solve(pipe: Connection, order: bytes, max_pixels: int) -> None:
    try:
        report(0, "solving")
        task = Task(unpack_order(order), max_pixels)
        solution = pack_solution(task.solve())
    except REFUSALS as refusal:
        pipe.send(("refused", as_problem(refusal).body()))
    except Exception:
        log("solving failed", logging.ERROR, trace=True)
        pipe.send(("refused", internal_error().body()))
    else:
        pipe.send(("solved", task.seconds))
        pipe.send_bytes(solution)
