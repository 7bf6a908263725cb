"""Starting quickly: imports take most of a server's start, and much of a batch."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

LARGEST_KEPT_BLOCK = 31 * 2**20  # glibc adapts up to 32 MiB


@contextmanager
def quick_imports() -> Iterator[None]:
    # Methods keep BLAS to one thread, so its own would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes many objects and no garbage, so collecting meanwhile is wasted.
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


def load_kernels_without_the_compiler() -> None:
    """Keep Numba from importing its whole compiler, and SciPy, just to load cached kernels.

    They need only its runtime. Should one be missing from the cache, compiling imports the rest.
    """
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    def load_overload(cache: Any, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return cache._load_overload(signature, context)

    FunctionCache.load_overload = load_overload


def keep_freed_memory() -> None:
    """Have each image reuse the last one's memory, instead of faulting in new pages.

    glibc keeps freed blocks up to the size of the largest that it has yet seen freed.
    """
    bytes(LARGEST_KEPT_BLOCK)
