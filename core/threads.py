"""One pool of threads for all kernels.

Work is divided by the size of the job, never by the number of threads, so results do not vary.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from core.machine import available_cpus

Item = TypeVar("Item")
Returned = TypeVar("Returned")

SMALLEST_BAND = 32_768  # pixels; waking a thread costs about as much as filtering these
MOST_BANDS = 16


def use_threads(count: int) -> None:
    """Set how many threads one call may use, its own included."""
    global _pool, _helpers
    _pool, _helpers = ThreadPoolExecutor(max(count - 1, 1), "kernel"), count - 1


_pool: ThreadPoolExecutor
_helpers: int
use_threads(available_cpus())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: use_threads(_helpers + 1))


def in_parallel(work: Callable[[Item], Returned], items: Iterable[Item]) -> list[Returned]:
    """Return `[work(item) for item in items]`, computed by this thread and any idle helpers."""
    tasks = list(enumerate(items))
    pending = iter(tasks)
    results: list[Any] = [None] * len(tasks)

    def drain() -> None:
        for index, item in pending:
            results[index] = work(item)

    helpers = [_pool.submit(drain) for _ in range(min(_helpers, len(tasks) - 1))]
    drain()
    for helper in helpers:
        # One that has not started is busy with another call, and nothing is left for it.
        if not helper.cancel():
            helper.result()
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
