"""What computes a batch's files, and the engine that does so in this process."""

import threading
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Protocol

from app.pipeline import Order, Task
from app.startup import keep_freed_memory, load_kernels_without_the_compiler
from core.machine import available_cpus, available_memory


@dataclass(frozen=True)
class Answer:
    files: dict[str, bytes]  # by output
    warnings: list[str]  # their codes


class StoppedError(Exception):
    """A fault that every other file would meet too."""


class Engine(Protocol):
    jobs: int  # how many files to give it at a time

    def answer(self, order: Order) -> Answer: ...

    def close(self) -> None: ...


class LocalEngine:
    """Threads, not processes: decoders and kernels release the GIL, and are loaded only once."""

    def __init__(self, jobs: int | None, max_pixels: int) -> None:
        load_kernels_without_the_compiler()
        keep_freed_memory()
        self.jobs = jobs or available_cpus()
        self._max_pixels = max_pixels
        self._share = available_memory() // (3 * self.jobs)
        self._large = threading.Lock()

    def answer(self, order: Order) -> Answer:
        task = Task(order, self._max_pixels)
        outputs = task.options.outputs
        # Images that need more than a thread's share of memory take turns.
        with self._large if task.memory(outputs) > self._share else nullcontext():
            result = task.solve()
            return Answer(task.render(result, outputs), [one.code for one in result.warnings])

    def close(self) -> None:
        pass
