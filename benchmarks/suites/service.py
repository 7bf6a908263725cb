"""One machine's service: start-up, overhead, overload and kills. It has no rival, only floors."""

import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
from PIL import Image

from app.methods import ROUTES
from benchmarks.data import large_photo
from benchmarks.harness import timed
from benchmarks.serving import core_seconds, megabytes, photo_files, seconds_until, waiting_overhead
from tests.calls import ENDLESS, computing, encoded, png_claiming, post, submit
from tests.chaos import survive
from tests.servers import Server, Worker, has_ended

CLIENTS, LOAD_SECONDS = 64, 60


def twelve_megapixels() -> bytes:
    return encoded(np.asarray(Image.fromarray(large_photo()).resize((4000, 3000))), "JPEG")


def start_up(home: Path) -> Iterator[str]:
    server = Server(home, environment={"NUMBA_CACHE_DIR": str(home / "cache")})
    times = []
    for _ in range(4):
        times.append(timed(lambda: server.start().wait_until_ready())[0])
        server.kill()
    yield f"Ready after {times[0]:.0f} s the first time, then {statistics.median(times[1:]):.1f} s."


def at_rest(home: Path) -> Iterator[str]:
    with Server(home) as server:
        client = server.client
        time.sleep(3)
        before = core_seconds(server.family())
        time.sleep(10)
        share = (core_seconds(server.family()) - before) / 10
        yield f"Idle: {share:.1%} of a core, in {megabytes(server.family()):.0f} MB."

        for name in ("meanshift", "ncut"):
            overhead = waiting_overhead(client, f"/v1/{ROUTES[name].path}")
            yield f"A waiting call to {name}, beyond decode, compute and encode: {overhead}."

        before, bomb = megabytes(server.family()), png_claiming(60_000, 60_000)
        times, responses = zip(
            *(timed(lambda: post(client, image=bomb)) for _ in range(50)), strict=True
        )
        assert {response.status_code for response in responses} == {413}
        growth = megabytes(server.family()) - before
        yield f"60,000×60,000 claimed: 413 in at most {max(times) * 1000:.1f} ms; {growth:+.1f} MB."

        url = submit(client, **ENDLESS)
        computing(client, url)
        children = server.children()
        client.post(f"{url}/cancel")
        stopped = seconds_until(lambda: any(map(has_ended, children)))
        yield f"A cancel stops the computation in {stopped:.2f} s."


def cost_of_jobs(home: Path) -> Iterator[str]:
    sizes = {"0.15 MP": photo_files(), "12 MP": [twelve_megapixels()] * 2}
    lines = [
        "| Method | " + " | ".join(f"Core-seconds, {size}" for size in sizes) + " | MB, 12 MP |"
    ]
    lines.append("|---|--:|--:|--:|")
    with Server(home, workers=1) as server, ThreadPoolExecutor(1) as caller:
        family = server.family()
        idle = megabytes(family)
        for route in ROUTES.values():
            costs, peak = [], idle
            for photos in sizes.values():
                before = core_seconds(family)
                for photo in photos:
                    call = caller.submit(post, server.client, f"/v1/{route.path}", photo)
                    while not call.done() and len(photos) == 2:
                        peak = max(peak, megabytes(family))
                    assert call.result().status_code == 200
                costs.append(f"{(core_seconds(family) - before) / len(photos):.3f}")
            lines.append(f"| {route.name} | {' | '.join(costs)} | {peak - idle:.0f} |")
    yield "\n".join(lines)


def overload(home: Path) -> Iterator[str]:
    images, statuses = [*photo_files(1), twelve_megapixels()], Counter[int]()
    with Server(home, max_memory=4 * 10**9) as server:
        callers = [httpx.Client(base_url=server.url, verify=False) for _ in range(CLIENTS)]
        end = time.monotonic() + LOAD_SECONDS

        def keep_calling(number: int) -> None:
            chance = random.Random(number)
            with callers[number] as client:
                while time.monotonic() < end:
                    path = f"/v1/{chance.choice(list(ROUTES.values())).path}"
                    response = post(client, path, chance.choice(images))
                    statuses[response.status_code] += 1
                    time.sleep(float(response.headers.get("retry-after", 0)))

        health, memory = [], []
        with ThreadPoolExecutor(CLIENTS) as pool:
            calls = pool.map(keep_calling, range(CLIENTS))
            while time.monotonic() < end:
                health += [timed(lambda: server.client.get("/healthz"))[0] for _ in range(2)]
                if len(health) % 10 == 0:
                    memory.append(megabytes(server.family()))
                time.sleep(0.1)
            list(calls)
    thirds = ", ".join(f"{part.max():.0f}" for part in np.array_split(np.array(memory), 3))
    yield (
        f"{CLIENTS} clients for {LOAD_SECONDS} s, in 4 GB: {dict(sorted(statuses.items()))}; "
        f"/healthz p99 {np.percentile(health, 99) * 1000:.0f} ms; peak MB by thirds {thirds}."
    )


def rescue(home: Path) -> Iterator[str]:
    with Server(home, workers=1) as server:
        client, url = server.client, submit(server.client, **ENDLESS)
        before = (None, computing(client, url)["started_at"])
        with Worker(home / "spare", data_dir=server.data, workers=1):
            server.kill()
            start = time.perf_counter()
            server.environment["EDGECUT_WORKERS"] = "0"
            server.start().wait_until_ready()
            seconds_until(lambda: client.get(url).json()["started_at"] not in before)
    yield f"A dead worker's job runs again after {time.perf_counter() - start:.1f} s."


def kills(home: Path) -> Iterator[str]:
    api = Server(home, workers=1)
    with api, Worker(home / "worker", data_dir=api.data, workers=1) as worker:
        whole = survive([api], [worker], jobs=200, kills=20)
    yield f"200 jobs with 20 random kills: {whole} gave the undisturbed result."


PARTS = (start_up, at_rest, cost_of_jobs, overload, rescue, kills)


def rows() -> Iterator[str]:
    for part in PARTS:
        with tempfile.TemporaryDirectory() as home:
            yield from part(Path(home))
