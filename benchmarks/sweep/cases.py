"""The rows of the sweep, in four parts."""

import math
import statistics
import subprocess
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from app.errors import REFUSALS
from app.files.outputs import Output, Subject
from app.forms import fields_of, outputs_at
from app.methods import Route
from benchmarks.harness import timed
from benchmarks.sweep.images import KINDS, SIZES, Picture, jpeg, picture, reading_seconds
from benchmarks.sweep.rivals import RIVALS
from core.result import Result
from tests.calls import ended, post, submit
from tests.servers import EDGECUT, Server

READING = "reading"
SHARED_OPTIONS = ("color", "contrast", "background", "connected", "split", "min_size")
# Options that are not a choice among words, each at a value that makes it work.
VALUES = {"connected": True, "split": 10, "min_size": 50, "spatial_weight": 1, "k": 12, "beta": 0}


@dataclass(frozen=True)
class Case:
    task: str
    size: str
    seconds: float
    rival: str
    rival_seconds: float
    megabytes: float | None = None

    @property
    def gap(self) -> float:
        return self.seconds / self.rival_seconds


def median_seconds(work: Callable[[], Any], budget: float = 0.15) -> float:
    times = [timed(work)[0]]
    while sum(times) < budget or (len(times) < 3 and sum(times) < 4 * budget):
        times.append(timed(work)[0])
    return statistics.median(times)


def against_reading(task: str, size: str, work: Callable[[], Any]) -> Iterator[Case]:
    try:
        yield Case(task, size, median_seconds(work), READING, reading_seconds(size))
    except REFUSALS as refusal:
        print(f"| {task} | {size} | refused: {refusal} |")


def solve(route: Route, one: Picture, **options: Any) -> Result[Any]:
    """Call the method, and read the layers behind its default output."""
    result = route.method(one.pixels, mask=one.mask, **options)
    for layer in outputs_at(route)[route.default_output].layers:
        getattr(result, layer)
    return result


def methods(routes: list[Route]) -> Iterator[Case]:
    for size in SIZES:
        for kind in KINDS:
            one = picture(kind, size)
            for route in routes:
                tracemalloc.start()
                used = solve(route, one).parameters
                megabytes = tracemalloc.get_traced_memory()[1] / 1e6
                tracemalloc.stop()
                ours, rival = median_seconds(partial(solve, route, one)), RIVALS.get(route.name)
                beside = READING, reading_seconds(size)
                if rival and math.prod(SIZES[size]) <= rival.most_pixels and kind != rival.fails_on:
                    beside = rival.name, median_seconds(partial(rival.run, one.pixels, used))
                yield Case(f"{route.name}, {kind}", size, ours, *beside, megabytes)


def options(routes: list[Route]) -> Iterator[Case]:
    for size in SIZES:
        one = picture("photograph", size)
        for route in routes:
            for name, value in _choices(route):
                task = f"{route.name}, {name}={value}"
                yield from against_reading(task, size, partial(solve, route, one, **{name: value}))


def _choices(route: Route) -> Iterator[tuple[str, Any]]:
    for name, schema in fields_of(route).items():
        # Steps that all methods share are one piece of code, so two methods stand for them.
        if name == "output" or (name in SHARED_OPTIONS and route.name not in ("canny", "kmeans")):
            continue
        words = schema.get("items", schema).get("enum", [VALUES[name]] if name in VALUES else [])
        yield from ((name, word) for word in words if word != schema.get("default"))


def outputs(routes: list[Route]) -> Iterator[Case]:
    for size in SIZES:
        for kind in ("photograph", "noise"):
            one, seen = picture(kind, size), set()
            for route in routes:
                result = solve(route, one)
                solved = dict(vars(result))
                for name, output in outputs_at(route).items():
                    # Classes are scattered and regions are compact; beyond that, labels are labels.
                    if (key := (name, route.name == "kmeans")) not in seen:
                        seen.add(key)
                        work = partial(_render_afresh, output, result, solved)
                        yield from against_reading(f"{route.name}, {kind}, {name}", size, work)


def _render_afresh(output: Output, result: Result[Any], solved: dict[str, Any]) -> bytes:
    """Render with only the default output's layers at hand, so that any other is paid for."""
    result.__dict__ = solved.copy()
    return output.render(Subject("sweep", result, {}, "sweep.jpg"))


def interfaces(routes: list[Route]) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as home, Server(home) as server:
        client, file = server.client, Path(home, "photo.jpg")

        def by_http(route: Route, image: bytes) -> None:
            post(client, f"/v1/{route.path}", image).raise_for_status()

        def by_job(route: Route, image: bytes) -> None:
            job = ended(client, submit(client, f"/v1/{route.path}", image=image))
            client.get(job["outputs"][route.default_output]).raise_for_status()

        def by_command(route: Route, image: bytes) -> None:
            file.write_bytes(image)
            with tempfile.TemporaryDirectory() as out:
                command = [*EDGECUT, "run", route.name, file, "--out", out]
                subprocess.run(command, env=server.environment, check=True, capture_output=True)

        for size in SIZES:
            for route in routes:
                for name, call in (("HTTP", by_http), ("job", by_job), ("command", by_command)):
                    work = partial(call, route, jpeg(size))
                    yield from against_reading(f"{route.name}, {name}", size, work)


PARTS = {part.__name__: part for part in (methods, options, outputs, interfaces)}
