"""Measurements of a running service that more than one suite takes."""

import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx
import psutil

from benchmarks.data import folder
from benchmarks.harness import timed
from tests.calls import post

WORK = ("decode", "compute", "encode")


def photo_files(count: int = 10) -> list[bytes]:
    paths = sorted((folder() / "bsds500/images/val").glob("*.jpg"))
    return [path.read_bytes() for path in paths[:: len(paths) // count]]


def server_seconds(response: httpx.Response) -> dict[str, float]:
    assert response.status_code == 200, response.text
    timings = (part.split(";dur=") for part in response.headers["server-timing"].split(", "))
    return {stage: float(milliseconds) / 1000 for stage, milliseconds in timings}


def waiting_overhead(client: httpx.Client, path: str) -> str:
    """Time one client's waiting calls, less what the server spent on the image."""
    overheads = []
    for photo in photo_files() * 3:
        seconds, response = timed(lambda photo=photo: post(client, path, photo))
        overheads.append(seconds - sum(server_seconds(response)[stage] for stage in WORK))
    return f"{statistics.median(overheads) * 1000:.1f} ms"


def seconds_until(condition: Callable[[], Any], patience: float = 120) -> float:
    start = time.perf_counter()
    while not condition():
        assert time.perf_counter() - start < patience
        time.sleep(0.01)
    return time.perf_counter() - start


def total(processes: list[psutil.Process], measure: Callable[[psutil.Process], float]) -> float:
    amounts = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            amounts.append(measure(process))
    return sum(amounts)


def core_seconds(processes: list[psutil.Process]) -> float:
    return total(processes, lambda process: sum(process.cpu_times()[:2]))


def megabytes(processes: list[psutil.Process]) -> float:
    """Return the memory that the processes use together, counting shared pages once."""
    return total(processes, lambda process: process.memory_full_info().pss) / 1e6
