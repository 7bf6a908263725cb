"""Measurements of a running service that more than one suite takes."""

import statistics
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx
import psutil

from benchmarks.data import folder
from benchmarks.harness import timed
from tests.calls import post
from tests.servers import eventually

WORK = ("decode", "compute", "encode")


def photo_files(count: int = 10) -> list[bytes]:
    paths = sorted((folder() / "bsds500/images/val").glob("*.jpg"))
    return [path.read_bytes() for path in paths[:: len(paths) // count]]


def stage_seconds(server_timing: str) -> dict[str, float]:
    timings = (part.split(";dur=") for part in server_timing.split(", "))
    return {stage: float(milliseconds) / 1000 for stage, milliseconds in timings}


def waiting_overhead(client: httpx.Client, path: str) -> str:
    """Time one client's waiting calls, less what the server spent on the image."""
    overheads = []
    for photo in photo_files() * 3:
        seconds, response = timed(lambda photo=photo: post(client, path, photo))
        assert response.status_code == 200, response.text
        spent = stage_seconds(response.headers["server-timing"])
        overheads.append(seconds - sum(spent[stage] for stage in WORK))
    return f"{statistics.median(overheads) * 1000:.1f} ms"


def seconds_until(condition: Callable[[], Any], patience: float = 120) -> float:
    return timed(lambda: eventually(condition, patience, pause=0.01))[0]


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
