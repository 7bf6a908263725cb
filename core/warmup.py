"""Compiling every kernel ahead of use."""

import hashlib
import importlib
import multiprocessing
import pkgutil
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

import llvmlite.binding
import numba

import core
from core.kernels import CACHE, KERNELS
from core.machine import available_cpus
from core.processes import follow_parent

MOST_COMPILERS = 4  # each takes a few hundred MB


def import_kernels() -> None:
    for module in pkgutil.walk_packages(core.__path__, "core."):
        importlib.import_module(module.name)


def fill_cache(report: Callable[[int, int], None]) -> None:
    """Compile into the disk cache, in other processes, reporting kernels done and their total."""
    import_kernels()
    marker = _marker()
    if marker.exists():
        return
    # A module's kernels stay together, since they share their steps.
    modules = sorted({one.function.__module__ for one in KERNELS})
    done = 0
    report(done, len(KERNELS))
    processes = min(available_cpus(), MOST_COMPILERS)
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), follow_parent)
    try:
        for compiled in as_completed([pool.submit(_compile_module, name) for name in modules]):
            done += compiled.result()
            report(done, len(KERNELS))
    finally:
        pool.shutdown(cancel_futures=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    marker.touch()


def load_kernels() -> None:
    """Make every kernel ready to call in this process."""
    import_kernels()
    for one in KERNELS:
        one.compile()


def _compile_module(name: str) -> int:
    importlib.import_module(name)
    return len([one.compile() for one in KERNELS if one.function.__module__ == name])


def _marker() -> Path:
    """Name the file that says the cache is whole, for this code, compiler and processor."""
    files = {Path(one.function.__code__.co_filename): one.cache_folder for one in KERNELS}
    state = [
        sorted((file, file.stat().st_mtime, folder) for file, folder in files.items()),
        sys.version,
        numba.__version__,
        llvmlite.binding.get_host_cpu_name(),
        llvmlite.binding.get_host_cpu_features().flatten(),
    ]
    return CACHE / f"whole-{hashlib.sha256(repr(state).encode()).hexdigest()[:16]}"
