"""APIs and workers that share PostgreSQL: overhead, scaling, job rate and kills."""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import psutil

from benchmarks.data import NoDataError
from benchmarks.harness import timed
from benchmarks.serving import core_seconds, waiting_overhead
from tests.backends import MissingProgramError, Postgres, SeaweedS3
from tests.calls import BRIEF, SLOW, encoded, ended, noise, submit
from tests.chaos import survive
from tests.servers import EDGECUT, Server, Worker


def shared_folder(home: Path, postgres: Postgres) -> dict[str, Any]:
    return {"database_url": postgres.new_database(), "storage_url": (home / "files").as_uri()}


def finish(api: Server, count: int, path: str = SLOW, **fields: Any) -> float:
    """Return the seconds from sending some jobs until all have succeeded."""

    def run() -> None:
        with ThreadPoolExecutor(4) as senders:
            urls = list(senders.map(lambda _: submit(api.client, path, **fields), range(count)))
        assert all(ended(api.client, url)["status"] == "succeeded" for url in urls[::-1])

    return timed(run)[0]


def overhead_and_rate(home: Path, postgres: Postgres) -> Iterator[str]:
    shared = shared_folder(home, postgres)
    with Server(home / "api", workers=0, **shared) as api, Worker(home / "worker", **shared):
        overhead = waiting_overhead(api.client, SLOW)
        yield f"A waiting call to meanshift, beyond decode, compute and encode: {overhead}."

        postmaster = psutil.Process(
            int((postgres.folder / "data/postmaster.pid").read_text().split()[0])
        )
        backends = [postmaster, *postmaster.children()]
        before, count = core_seconds(backends), 500
        seconds = finish(api, count, "/v1/segments/threshold", image=encoded(noise(8)))
        each = (core_seconds([postmaster, *postmaster.children()]) - before) / count
        yield (
            f"Trivial jobs, everything on one machine: {count / seconds:.0f} a second. "
            f"PostgreSQL spends {each * 1000:.1f} ms of a core on each."
        )


def scaling(home: Path, postgres: Postgres) -> Iterator[str]:
    shared, times, count = shared_folder(home, postgres), [], 12
    with Server(home / "api", workers=0, **shared) as api, ExitStack() as workers:
        for cpu in sorted(os.sched_getaffinity(0))[:2]:
            pinned = ("taskset", "--cpu-list", str(cpu), *EDGECUT)
            workers.enter_context(Worker(home / f"cpu{cpu}", command=pinned, workers=1, **shared))
            finish(api, 2, **BRIEF)
            times.append(finish(api, count, **BRIEF))
    each, gain = times[0] / count, times[0] / times[1]
    yield f"Two one-core workers against one, on jobs of {each:.1f} s: {gain:.2f}×."


def kills(home: Path, postgres: Postgres) -> Iterator[str]:
    with SeaweedS3() as s3, ExitStack() as running:
        shared = {
            "database_url": postgres.new_database(),
            "storage_url": f"s3://{s3.bucket}",
            "environment": s3.environment,
        }
        apis = [running.enter_context(Server(home / f"a{n}", workers=0, **shared)) for n in "12"]
        workers = [running.enter_context(Worker(home / f"w{n}", workers=1, **shared)) for n in "12"]
        whole = survive(apis, workers, jobs=200, kills=20, midway=postgres.restart)
    yield f"200 jobs, 20 random kills and a database restart: {whole} gave the undisturbed result."


PARTS = (overhead_and_rate, scaling, kills)


def rows() -> Iterator[str]:
    try:
        with Postgres() as postgres:
            for part in PARTS:
                with tempfile.TemporaryDirectory() as home:
                    yield from part(Path(home), postgres)
    except MissingProgramError as reason:
        raise NoDataError(reason) from None
