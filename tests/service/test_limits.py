import asyncio
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest

from app.capacity import Budget
from app.errors import Problem
from core import machine
from tests.calls import ASYNC, encoded, fields_named, noise, png_claiming, post, problem, stored
from tests.servers import Server, eventually

CANNY, KMEANS = "/v1/edges/canny", "/v1/segments/kmeans"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    limits = {"max_pixels": 10_000, "max_upload_bytes": 100_000, "workers": 0}
    with Server(tmp_path_factory.mktemp("limits"), **limits) as running:
        yield running


def test_one_pixel_over_the_limit_is_refused_from_the_header(server):
    assert post(server.client, CANNY, encoded(noise(100))).status_code == 200
    for path in (CANNY, "/v1/segments/meanshift"):
        refusal = problem(post(server.client, path, png_claiming(10_001, 1), headers=ASYNC), 413)
        assert all(part in refusal["detail"] for part in ("10,001", "10,000", "EDGECUT_MAX_PIXELS"))
    assert not stored(server)


def test_a_mask_has_the_same_limit(server):
    refusal = problem(post(server.client, CANNY, mask=png_claiming(60_000, 60_000)), 413)
    assert fields_named(refusal) == ["mask"]


def test_the_byte_limit_is_exact(server):
    image = encoded(noise(20))
    assert post(server.client, CANNY, image.ljust(100_000, b"\0")).status_code == 200
    refusal = problem(post(server.client, CANNY, image.ljust(100_001, b"\0")), 413)
    assert "EDGECUT_MAX_UPLOAD_BYTES" in refusal["detail"]


@pytest.mark.parametrize(
    "start",
    [
        b"Content-Length: 999999999\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n40000\r\n--b\r\n"
        + b'Content-Disposition: form-data; name="image"; filename="a"\r\n\r\n'
        + bytes(200_000),
    ],
    ids=["declared", "chunked"],
)
def test_a_long_body_is_refused_before_it_ends(server, start):
    head = f"POST {CANNY} HTTP/1.1\r\nHost: x\r\nContent-Type: multipart/form-data; boundary=b\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(head.encode() + start)
        assert connection.recv(1000).startswith(b"HTTP/1.1 413")


def test_a_small_machine_refuses_what_cannot_fit_and_sheds_the_excess(tmp_path):
    with Server(tmp_path, max_memory=400 * 2**20, workers=0) as server:
        client = server.client
        huge = post(client, CANNY, encoded(np.zeros((9000, 9000), np.uint8)))
        assert "EDGECUT_MAX_MEMORY" in problem(huge, 413, "not_enough_memory")["detail"]

        # A header cannot tell that an image will fall into half a million regions.
        specks = {"image": encoded(noise(800)), "k": 16, "connected": True}
        assert post(client, KMEANS, **specks, output="labels.tiff").status_code == 200
        problem(post(client, KMEANS, **specks, output="coco.json"), 413, "not_enough_memory")

        image = encoded(noise(64)).ljust(6 * 2**20, b"\0")

        request = client.build_request("POST", CANNY, files={"image": image})
        head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        start = f"POST {CANNY} HTTP/1.1\r\n{head}\r\n".encode() + request.read()[:-100]
        # Uploads that stall hold their bytes, and there is room for only two of these.
        with ExitStack() as connections:
            address = ("127.0.0.1", server.port)
            stalled = [connections.enter_context(socket.create_connection(address)) for _ in "abc"]
            for connection in stalled:
                connection.sendall(start)
            refused, _, _ = select.select(stalled, [], [], 30)
            assert refused[0].recv(1000).startswith(b"HTTP/1.1 503")
            assert client.get("/healthz").status_code == 200

        with ThreadPoolExecutor(16) as pool:
            statuses = set(pool.map(lambda _: post(client, CANNY, image).status_code, range(32)))
        assert statuses <= {200, 503}
        eventually(lambda: post(client, CANNY, image).status_code == 200)


def test_a_budget_lets_claims_wait_and_then_refuses():
    async def scenario():
        budget, order = Budget(10, "full"), []

        async def borrow(name, amount, patience):
            async with budget.reserved(amount, patience):
                order.append(name)
                await asyncio.sleep(0.05)

        borrowers = [("first", 8, 0), ("patient", 8, 60), ("hasty", 8, 0), ("small", 2, 0)]
        ends = await asyncio.gather(*(borrow(*one) for one in borrowers), return_exceptions=True)
        assert order == ["first", "small", "patient"]
        assert [isinstance(end, Problem) for end in ends] == [False, False, True, False]
        assert budget.free == 10

    asyncio.run(scenario())


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/pod/box", {"pod/cpu.max": "50000 100000", "pod/box/cpu.max": "max 100000"}),
        (
            "3:cpu,cpuacct:/docker/abc",
            {"cpu,cpuacct/cpu.cfs_quota_us": "100000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
        ),
    ],
    ids=["v2", "v1"],
)
def test_a_containers_cpu_quota_is_found(tmp_path, monkeypatch, membership, files):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")
    assert machine.available_cpus() == 1
