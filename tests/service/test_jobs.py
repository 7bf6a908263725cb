from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import httpx
import pytest

from tests.calls import (
    ASYNC,
    BRIEF,
    ENDLESS,
    IMAGE,
    blocks,
    computing,
    encoded,
    ended,
    post,
    problem,
    stored,
    submit,
)
from tests.servers import Server, Worker, eventually, has_ended


@pytest.fixture(scope="module")
def two_slots(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("jobs"), workers=2) as running:
        yield running


@pytest.fixture
def server(two_slots):
    """A server that holds no job."""
    yield two_slots
    for job in stored(two_slots):
        two_slots.client.delete(f"/v1/jobs/{job.name}")


@pytest.fixture
def client(server):
    return server.client


def test_a_job_reports_its_life(client):
    accepted = post(client, headers=ASYNC, **BRIEF)
    url = accepted.headers["location"]
    assert url == f"/v1/jobs/{accepted.json()['id']}"
    assert accepted.json()["outputs"] == {}
    job = ended(client, url)
    assert (job["status"], job["progress"], job["error"]) == ("succeeded", 1, None)
    events = ("created", "started", "finished", "expires")
    times = [datetime.fromisoformat(job[f"{event}_at"]) for event in events]
    assert times == sorted(times)
    assert times[3] - times[2] == timedelta(hours=24)
    problem(client.get(f"{url}/outputs/edges.png"), 404, "output_not_found")
    problem(client.get(f"{url}/outputs/labels.png?k=2"), 422)


def test_a_running_job_shows_progress_and_has_no_outputs(client):
    url = submit(client, **ENDLESS)
    assert 0 < eventually(lambda: client.get(url).json()["progress"], seconds=120) < 1
    assert client.get(url, headers={"Prefer": "wait=1"}).json()["status"] == "running"
    problem(client.get(f"{url}/outputs/labels.png"), 409, "job_not_finished")


def test_two_jobs_run_at_once_and_cancel_stops_only_one(server, client):
    older, newer = submit(client, **ENDLESS), submit(client, **ENDLESS)
    computing(client, older)
    computing(client, newer)
    children = server.children()
    assert len(children) == 2
    first, again = (client.post(f"{older}/cancel").json() for _ in range(2))
    assert first == again
    assert first["status"] == "canceled"
    assert first["started_at"]
    eventually(lambda: sum(map(has_ended, children)) == 1)
    assert client.get(newer).json()["status"] == "running"
    problem(client.get(f"{older}/outputs/labels.png"), 409, "job_canceled")
    assert post(client).status_code == 200  # in the slot that was freed


def test_cancel_leaves_a_finished_job_whole(client):
    url = submit(client)
    assert ended(client, url) == client.post(f"{url}/cancel").json()


@pytest.mark.parametrize(("fields", "reach"), [({}, ended), (ENDLESS, computing)])
def test_delete_leaves_nothing(server, client, fields, reach):
    url = submit(client, **fields)
    reach(client, url)
    assert client.delete(url).status_code == 204
    problem(client.get(url), 404, "job_not_found")
    problem(client.delete(url), 404)
    assert post(client).status_code == 200
    eventually(lambda: not stored(server))


def test_a_waiting_call_leaves_nothing(server, client):
    assert post(client).status_code == 200
    problem(post(client, image=IMAGE[:-200]), 422)
    problem(post(client, spatial_bandwidth=-1), 422)
    eventually(lambda: not stored(server))


def test_a_waiting_call_is_canceled_when_its_client_leaves(server, client):
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(post, client, timeout=3, **ENDLESS)
        url = f"/v1/jobs/{eventually(lambda: stored(server))[0].name}"
        eventually(lambda: client.get(url).status_code == 200)
        assert isinstance(call.exception(), httpx.ReadTimeout)
    eventually(lambda: client.get(url).status_code == 404)
    assert not stored(server)
    assert "edgecut_jobs_running 0.0" in client.get("/metrics").text


def test_an_idempotency_key_names_one_job(server, client):
    key = {"Idempotency-Key": "batch-7/frame 12"}
    with ThreadPoolExecutor(6) as pool:
        urls = set(pool.map(lambda _: submit(client, headers=key), range(6)))
    assert len(urls) == 1
    assert post(client, headers=key).content == post(client).content
    assert submit(client, headers=key) in urls
    assert submit(client, headers={"Idempotency-Key": "another"}) not in urls
    assert len(list((server.data / "jobs" / urls.pop().rpartition("/")[2]).iterdir())) == 2
    other_image = post(client, image=encoded(blocks(seed=1)), headers=ASYNC | key)
    problem(other_image, 422, "idempotency_key_reused")


def test_a_killed_child_is_replaced_and_the_result_is_the_same(server, client):
    expected = post(client, output="labels.png", **BRIEF).content
    url, deaths = submit(client, **BRIEF), len(server.events("child died"))
    computing(client, url)
    for child in server.children():
        child.kill()
    assert client.get(ended(client, url)["outputs"]["labels.png"]).content == expected
    assert len(server.events("child died")) == deaths + 1


def test_a_job_runs_three_times_and_then_fails(server, client):
    url, deaths = submit(client, **ENDLESS), len(server.events("child died"))
    computing(client, url)

    def kill_and_look():
        for child in server.children():
            child.kill()
        return client.get(url, headers={"Prefer": "wait=1"}).json()["error"]

    assert eventually(kill_and_look)["code"] == "crashed"
    assert len(server.events("child died")) == deaths + 3
    problem(client.get(f"{url}/outputs/labels.png"), 409, "job_failed")


def test_jobs_survive_a_killed_server_and_its_children_do_not(tmp_path):
    with Server(tmp_path, workers=1) as server:
        client = server.client
        expected = post(client, output="labels.png", **BRIEF).content
        urls = [submit(client, **BRIEF) for _ in range(2)]
        computing(client, urls[0])
        family = server.family()
        server.process.kill()
        server.process.wait()
        eventually(lambda: all(map(has_ended, family)))
        server.start().wait_until_ready()
        for url in urls:
            assert client.get(ended(client, url)["outputs"]["labels.png"]).content == expected


def test_sigterm_finishes_what_is_running_and_keeps_what_is_queued(tmp_path):
    api = Server(tmp_path, workers=0)
    with api, Worker(tmp_path / "worker", data_dir=api.data, workers=1) as worker:
        running, queued = submit(api.client, **BRIEF), submit(api.client, **ENDLESS)
        computing(api.client, running)
        worker.process.terminate()
        assert worker.process.wait(60) == 0
        assert api.client.get(running).json()["status"] == "succeeded"
        assert api.client.get(queued).json()["status"] == "queued"


def test_sigterm_answers_a_waiting_call_first(tmp_path):
    with Server(tmp_path) as server, ThreadPoolExecutor(1) as pool:
        call = pool.submit(post, server.client, **BRIEF)
        eventually(lambda: stored(server))
        server.process.terminate()
        assert call.result().status_code == 200
        assert server.process.wait(60) == 0
        assert server.events("stopped")
        assert not stored(server)


def test_time_limit_and_expiry(tmp_path):
    with Server(tmp_path, workers=1, job_timeout=1, retention=3) as server:
        (child,) = server.children()
        url = submit(server.client, **ENDLESS)
        job = ended(server.client, url)
        assert (job["status"], job["error"]["code"]) == ("failed", "time_limit")
        eventually(lambda: has_ended(child))
        assert "EDGECUT_JOB_TIMEOUT" in problem(post(server.client, **ENDLESS), 422)["detail"]
        eventually(lambda: server.client.get(url).status_code == 404)
        assert not stored(server)


def test_a_call_that_outwaits_the_limit_becomes_a_job(tmp_path):
    with Server(tmp_path, workers=0, wait_timeout=0.5, max_queue=2) as api:
        late = post(api.client)
        url = late.headers["location"]
        assert url == f"/v1/jobs/{problem(late, 504)['job_id']}"
        submit(api.client)
        assert "EDGECUT_MAX_QUEUE" in problem(post(api.client, headers=ASYNC), 429)["detail"]
        assert "edgecut_queue_depth 2.0" in api.client.get("/metrics").text
        with Worker(tmp_path / "worker", data_dir=api.data):
            eventually(lambda: api.client.get(url).json()["status"] == "succeeded")
