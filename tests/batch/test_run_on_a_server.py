import time
from pathlib import Path

import pytest

from tests.relay import THROUGH_A_PROXY, printed_key, relay
from tests.servers import Server, free_port


def contents(folder):
    found = {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("[!.]*.*")}
    assert found
    return found


@pytest.mark.parametrize("method", ["canny", "meanshift --output labels.png,regions.csv"])
def test_a_server_gives_the_same_files(edgecut, server, method):
    Path("photos/empty.png").touch()
    edgecut(f"run {method} photos --out here", status=1)
    report = edgecut(f"run {method} photos --out there --url {server.url}", status=1)
    assert "failed empty.png: `image` is an empty file" in report
    assert contents("there") == contents("here")


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_honoured(edgecut, server, status):
    times = []

    def refuse_once():
        times.append(time.monotonic())
        return (status, {"Retry-After": "2" if status == 429 else "0"}) if len(times) == 1 else None

    with relay(server, refuse=refuse_once) as url:
        assert "1 done" in edgecut(f"run canny photos/a.png --out out --url {url}")
    assert len(times) == 2
    assert times[1] - times[0] >= (2 if status == 429 else 0.1)


def test_a_call_that_outlasts_the_wait_is_collected_as_a_job(edgecut, tmp_path):
    line = "run meanshift photos --output labels.png,mean.png --out"
    edgecut(f"{line} here")
    with Server(tmp_path / "server", wait_timeout=0.001, workers=1) as hasty:
        edgecut(f"{line} there --url {hasty.url}")
        assert any(event.get("status") == 504 for event in hasty.events())
    assert contents("there") == contents("here")


def test_a_key_is_asked_for_and_sent(edgecut, server, monkeypatch):
    with relay(server, THROUGH_A_PROXY) as url:
        line = f"run canny photos --out out --url {url}"
        assert "EDGECUT_API_KEY" in edgecut(line, status=1)
        monkeypatch.setenv("EDGECUT_API_KEY", printed_key(server))
        assert "3 done" in edgecut(line)


def test_a_wrong_url_stops_the_run(edgecut, server, monkeypatch):
    monkeypatch.setattr("app.batch.remote.CONNECTION_PAUSES", [0.01])
    for url, cause in [
        (f"http://127.0.0.1:{free_port()}", "cannot be reached"),
        (f"{server.url}/elsewhere", "no edgecut server"),
        ("127.0.0.1", "begins with http"),
    ]:
        assert cause in edgecut(f"run canny photos --out out --url {url}", status=1)
