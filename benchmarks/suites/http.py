"""Canny over HTTP, JPEG in and PNG out, beside a plain FastAPI + OpenCV service on loopback."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import NamedTuple

import cv2
import httpx
import numpy as np

from benchmarks.data import folder
from benchmarks.harness import Row, race
from benchmarks.serving import photo_files, stage_seconds
from benchmarks.suites.edges import f_within_a_pixel
from tests.servers import PROJECT, Server, eventually, free_port, is_listening

PATH = "/v1/edges/canny"
FIELDS = {"color": "gray", "sigma": "1.4", "low": "0.02", "high": "0.05"}
CLIENTS, TURNS, SECONDS = 4, 3, 0.7


class Upload(NamedTuple):
    """A form that is encoded in advance, since clients share the cores with the servers."""

    body: bytes
    content_type: str

    @classmethod
    def of(cls, jpeg: bytes) -> "Upload":
        request = httpx.Request("POST", PATH, data=FIELDS, files={"image": ("photo.jpg", jpeg)})
        return cls(request.read(), request.headers["content-type"])


class Answer(NamedTuple):
    png: bytes
    timing: str


def connect(port: int) -> closing[HTTPConnection]:
    return closing(HTTPConnection("127.0.0.1", port, timeout=30))


def post(connection: HTTPConnection, upload: Upload) -> Answer:
    connection.request("POST", PATH, upload.body, {"Content-Type": upload.content_type})
    response = connection.getresponse()
    body = response.read()
    assert response.status == 200, body
    return Answer(body, response.getheader("Server-Timing", ""))


@contextmanager
def opencv_service() -> Iterator[int]:
    port = free_port()
    options = ["--host", "127.0.0.1", "--port", str(port), "--log-level", "warning"]
    command = [sys.executable, "-m", "uvicorn", "benchmarks.opencv_service:app", *options]

    with subprocess.Popen(command, cwd=PROJECT) as process:
        try:
            eventually(lambda: is_listening(port))
            yield port
        finally:
            process.terminate()


def pngs_agree(ours: list[Answer], theirs: list[Answer]) -> str:
    maps = [
        [cv2.imdecode(np.frombuffer(one.png, np.uint8), cv2.IMREAD_UNCHANGED) for one in side]
        for side in (ours, theirs)
    ]
    score = f_within_a_pixel(*maps)
    assert score >= 0.9, score
    sizes = [sum(len(one.png) for one in side) / len(side) / 1000 for side in (ours, theirs)]
    return f"F {score:.3f}; PNG of {sizes[0]:.0f} kB against {sizes[1]:.0f} kB"


def seconds_a_request(port: int, uploads: list[Upload]) -> float:
    """Keep several clients asking for a moment, and divide that time among the answers."""

    def keep_asking(_: int) -> int:
        with connect(port) as connection:
            count = 0
            while time.perf_counter() < start + SECONDS:
                post(connection, uploads[count % len(uploads)])
                count += 1
        return count

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        answered = sum(clients.map(keep_asking, range(CLIENTS)))
    return (time.perf_counter() - start) / answered


def compare(size: str, uploads: list[Upload], ports: tuple[int, int]) -> Iterator[Row]:
    rival = "FastAPI + OpenCV"
    with connect(ports[0]) as ours, connect(ports[1]) as theirs:
        post(theirs, uploads[0])
        sides = (lambda one: post(ours, one)), (lambda one: post(theirs, one))
        yield race(f"Latency, {size}", rival, *sides, uploads, pngs_agree, 2 * SECONDS)
    turns = [[seconds_a_request(port, uploads) for port in ports] for _ in range(TURNS)]
    each = [statistics.median(side) for side in zip(*turns, strict=True)]
    rates = f"{1 / each[0]:.0f} against {1 / each[1]:.0f} requests a second"
    yield Row(f"Time a request, {CLIENTS} clients, {size}", rival, *each, rates)


def stages(port: int, uploads: list[Upload]) -> str:
    """Return the medians of what `Server-Timing` says."""
    with connect(port) as connection:
        headers = [post(connection, uploads[turn % len(uploads)]).timing for turn in range(20)]
    timings = [stage_seconds(one) for one in headers]
    medians = {name: statistics.median(1000 * one[name] for one in timings) for name in timings[0]}
    return ", ".join(f"{name} {spent:.2f} ms" for name, spent in medians.items())


def rows() -> Iterator[Row | str]:
    files = {"0.15 MP": photo_files(), "8 MP": [(folder() / "photos/jolla.jpg").read_bytes()]}
    sizes = {size: [Upload.of(one) for one in jpegs] for size, jpegs in files.items()}
    with tempfile.TemporaryDirectory() as home, Server(home) as server, opencv_service() as rival:
        for size, uploads in sizes.items():
            yield from compare(size, uploads, (server.port, rival))
        for size, uploads in sizes.items():
            yield f"edgecut's stages at {size}: {stages(server.port, uploads)}."
