"""Getting a process ready to answer at full speed."""

import gc
import os
import sys

from app.files import outputs, reading
from app.forms import fields_of
from app.logs import log
from app.methods import ROUTES
from app.startup import keep_freed_memory, load_kernels_without_the_compiler
from core.warmup import fill_cache, load_kernels


def compile_kernels() -> None:
    """Fill the kernel cache, showing progress. It returns at once when the cache is whole."""
    # `app` and `core` are common names: helper processes must not find them in the current folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    fill_cache(_draw_bar if sys.stderr.isatty() else _log_count)


def warm_up() -> None:
    """Load the kernels, and build what the first request would otherwise wait for."""
    load_kernels_without_the_compiler()
    keep_freed_memory()
    load_kernels()
    for route in ROUTES.values():
        fields_of(route)
    gc.freeze()  # full collections would walk all of this, pausing requests for 100 ms


def import_file_libraries() -> None:
    """Load what only some formats and outputs need, so that their first request is quick too."""
    reading.warm_up()
    outputs.warm_up()


def _draw_bar(done: int, total: int) -> None:
    bar = ("━" * (30 * done // total)).ljust(30, "·")
    end = "\n" if done == total else ""
    print(f"\rCompiling kernels, this once {bar} {done}/{total}", end=end, file=sys.stderr)


def _log_count(done: int, total: int) -> None:
    log("compiling kernels", done=done, total=total)
