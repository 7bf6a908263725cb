"""Sharing out what the machine has, so that load never exceeds it."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

from app.errors import Problem, unavailable
from app.settings import Settings
from core.machine import available_cpus, available_memory

MEBIBYTE = 2**20
IDLE_PROCESS = 200 * MEBIBYTE  # Python, the libraries and the compiled kernels
WORK_SHARE, TRANSFER_SHARE = 0.7, 0.15  # of the rest; what remains is the allocator's slack
WAITING_PER_SLOT, WAITING_WITHOUT_WORKER = 4, 64


@dataclass(eq=False)
class Claim:
    amount: int
    on_grant: Callable[[], object]
    granted: bool = False


class Budget:
    """An amount that threads and coroutines borrow from. A claim that fits need not queue."""

    def __init__(self, total: int, shortage: str) -> None:
        self.total = self.free = total
        self._shortage = shortage
        self._waiting: list[Claim] = []
        self._lock = threading.Lock()

    def claim(self, amount: int, on_grant: Callable[[], object]) -> Claim:
        """Join the line. `on_grant` may be called at once, or later from any thread."""
        claim = Claim(amount, on_grant)
        with self._lock:
            self._waiting.append(claim)
            self._grant()
        return claim

    def release(self, claim: Claim) -> None:
        """Give back what was granted, or leave the line."""
        with self._lock:
            if claim.granted:
                self.free += claim.amount
            else:
                self._waiting.remove(claim)
            self._grant()

    def spend(self, amount: int) -> None:
        """Count what is already in use, even past the total. A negative amount returns it."""
        with self._lock:
            self.free -= amount
            self._grant()

    @contextmanager
    def if_free(self, amount: int) -> Iterator[bool]:
        """Hold an amount if that takes no waiting, and say whether it is held."""
        claim = self.claim(amount, lambda: None)
        try:
            yield claim.granted
        finally:
            self.release(claim)

    @asynccontextmanager
    async def reserved(self, amount: int, patience: float) -> AsyncIterator[None]:
        """Hold an amount, or refuse the request if it is not free within `patience` seconds."""
        granted, loop = asyncio.Event(), asyncio.get_running_loop()
        claim = self.claim(amount, lambda: loop.call_soon_threadsafe(granted.set))
        try:
            if not claim.granted:
                try:
                    await asyncio.wait_for(granted.wait(), patience)
                except TimeoutError:
                    raise self.exhausted() from None
            yield
        finally:
            self.release(claim)

    def exhausted(self) -> Problem:
        return unavailable("busy", f"The server is busy: {self._shortage}. Try again shortly.")

    def _grant(self) -> None:
        for claim in self._waiting.copy():
            if claim.amount <= self.free:
                self._waiting.remove(claim)
                self.free -= claim.amount
                claim.granted = True
                claim.on_grant()


class Capacity:
    """The budgets of one process and its children."""

    def __init__(self, settings: Settings) -> None:
        machine = settings.max_memory or available_memory()
        spare = max(machine - IDLE_PROCESS * (2 + settings.workers), machine // 4)
        waiting = WAITING_PER_SLOT * settings.workers or WAITING_WITHOUT_WORKER
        self.memory = Budget(int(spare * WORK_SHARE), "its memory is in use")
        self.transfers = Budget(int(spare * TRANSFER_SHARE), "it holds too many files")
        # Twice the cores, so that a small image need not wait for large ones to end.
        self.threads = Budget(2 * available_cpus(), "its cores are in use")
        self.waiting_calls = Budget(
            settings.max_waiting or waiting,
            "too many calls wait for a worker (with `Prefer: respond-async` they would queue)",
        )

    @contextmanager
    def more_memory(self, memory: int) -> Iterator[None]:
        """Hold more, for work that is under way. Waiting could deadlock, so it refuses."""
        self.refuse_if_never_fits(memory)
        with self.memory.if_free(memory) as held:
            if not held:
                raise self.memory.exhausted()
            yield

    def refuse_if_never_fits(self, memory: int) -> None:
        if memory > self.memory.total:
            raise Problem(
                413,
                "not_enough_memory",
                f"This needs about {memory // MEBIBYTE:,} MiB, and the server has "
                f"{self.memory.total // MEBIBYTE:,} MiB for work (EDGECUT_MAX_MEMORY). "
                "Send a smaller image, or ask for fewer outputs, labels or nodes.",
                "image",
            )
