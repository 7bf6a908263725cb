"""One pool of threads for all kernels.

Work is divided by the size of the job, never by the number of threads, so results do not vary.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from queue import SimpleQueue
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from core.machine import available_cpus

Item = TypeVar("Item")
Returned = TypeVar("Returned")
Offer = tuple[Callable[[], None], threading.Lock]

SMALLEST_BAND = 32_768  # pixels; waking a thread costs about as much as filtering these
MOST_BANDS = 16


class _Pool:
    """Helpers that sleep until work is offered. Futures would cost as much as a small image."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._offers: SimpleQueue[Offer | None] = SimpleQueue()
        self._unstarted = iter(range(size))

    def offer(self, work: Callable[[], None]) -> threading.Lock:
        """Return a lock that a helper holds while it works. Taking it first withdraws the offer."""
        if (number := next(self._unstarted, None)) is not None:
            threading.Thread(target=self._serve, name=f"kernel_{number}", daemon=True).start()
        claim = threading.Lock()
        self._offers.put((work, claim))
        return claim

    def close(self) -> None:
        for _ in range(self.size):
            self._offers.put(None)

    def _serve(self) -> None:
        while offer := self._offers.get():
            work, claim = offer
            if claim.acquire(blocking=False):
                work()
                claim.release()
            del offer, work  # or a sleeping helper would keep the last call's arrays


_pool = _Pool(available_cpus() - 1)


def use_threads(count: int) -> None:
    """Set how many threads one call may use, its own included."""
    global _pool
    _pool.close()
    _pool = _Pool(count - 1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: use_threads(_pool.size + 1))


_occupants: set[int] = set()


@contextmanager
def occupying_a_core() -> Iterator[None]:
    """Mark this thread as one of several callers, so that no helper is woken to compete with it."""
    _occupants.add(threading.get_ident())
    try:
        yield
    finally:
        _occupants.discard(threading.get_ident())


def in_parallel(work: Callable[[Item], Returned], items: Iterable[Item]) -> list[Returned]:
    """Return `[work(item) for item in items]`, computed by this thread and any idle helpers."""
    results: list[Any] = list(items)
    pending = iter(list(enumerate(results)))
    errors: list[BaseException] = []

    def drain() -> None:
        try:
            for index, item in pending:
                if not errors:
                    results[index] = work(item)
        except BaseException as error:
            errors.append(error)

    free_cores = _pool.size + 1 - max(len(_occupants), 1)
    claims = [_pool.offer(drain) for _ in range(min(free_cores, len(results) - 1))]
    drain()
    for claim in claims:
        claim.acquire()  # waits only for a helper that has begun, so calls may nest
    if errors:
        try:
            raise errors[0]
        finally:
            errors.clear()  # a cycle through the traceback would keep the call's arrays
    return results


def bands(height: int, width: int) -> list[tuple[int, int]]:
    """Divide rows into (top, bottom) bands: a power of two of them, so threads end together."""
    most = max(1, min(height * width // SMALLEST_BAND, height, MOST_BANDS))
    count = 1 << (most.bit_length() - 1)
    return [(height * band // count, height * (band + 1) // count) for band in range(count)]


def over_bands(
    work: Callable[..., Returned], shape: tuple[int, ...], *arguments: Any
) -> list[Returned]:
    """Call `work(*arguments, top, bottom)` for each band of a (height, width) map, in parallel."""
    return in_parallel(lambda band: work(*arguments, *band), bands(shape[0], shape[1]))


_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


@cache
def _blas_libraries() -> Any:
    import scipy.linalg  # noqa: F401  (it loads a BLAS of its own)

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS on the calling thread: its own threads spin against ours, and change its sums."""
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_blas_libraries().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()
