"""Two APIs and two workers that share PostgreSQL and S3, and no folder."""

import os
from contextlib import ExitStack
from signal import SIGCONT, SIGSTOP

import pytest
from obstore.store import S3Store

from tests.backends import MissingProgramError, Postgres, SeaweedS3
from tests.calls import ASYNC, BRIEF, ENDLESS, computing, ended, post, problem, submit
from tests.chaos import survive
from tests.servers import Server, Worker, eventually


@pytest.fixture(scope="module")
def backends():
    try:
        postgres, s3 = Postgres(), SeaweedS3()
    except MissingProgramError as reason:
        if os.environ.get("EDGECUT_TEST_CLUSTER") == "required":
            raise
        pytest.skip(str(reason))
    with postgres, s3:
        yield postgres, s3


class Cluster:
    def __init__(self, folder, postgres, s3):
        self.postgres, self.s3 = postgres, s3
        shared = {
            "database_url": postgres.new_database(),
            "storage_url": f"s3://{s3.bucket}/run-{postgres.databases}",
            "environment": s3.environment,
        }
        self.store = S3Store.from_url(shared["storage_url"], **store_options(s3.environment))
        self.apis = [Server(folder / f"api{n}", workers=0, **shared) for n in range(2)]
        self.workers = [Worker(folder / f"worker{n}", workers=n + 1, **shared) for n in range(2)]
        self.clients = [api.client for api in self.apis]

    def files(self):
        return self.store.list().collect()


def store_options(environment):
    options = {name.lower(): value for name, value in environment.items()}
    return {"client_options": {"allow_http": True}, **options}


@pytest.fixture(scope="module")
def cluster(backends, tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), *backends)
    with ExitStack() as running:
        members = cluster.apis + cluster.workers
        for member in members:  # all at once, onto an empty database
            running.push(member.start())
        for member in members:
            member.wait_until_ready()
        yield cluster


def test_any_api_answers_for_any_job(cluster):
    first, second = cluster.clients
    expected = post(second, output="labels.png").content
    url = submit(first, headers={"Idempotency-Key": "one"})
    assert submit(second, headers={"Idempotency-Key": "one"}) == url
    assert second.get(ended(second, url)["outputs"]["labels.png"]).content == expected
    assert second.delete(url).status_code == 204
    problem(first.get(url), 404)
    eventually(lambda: not cluster.files())
    assert len({api.events("API key")[0]["key"] for api in cluster.apis}) == 1
    assert not any(member.data.exists() for member in cluster.apis + cluster.workers)


def test_each_worker_takes_as_many_jobs_as_it_has_slots(cluster):
    first, second = cluster.clients
    urls = [submit(first, **ENDLESS) for _ in range(4)]
    for url in urls[:3]:
        computing(second, url)
    assert second.get(urls[3], headers={"Prefer": "wait=1"}).json()["status"] == "queued"
    for url in urls:
        assert second.delete(url).status_code == 204


def test_jobs_outlive_an_api_a_worker_and_the_database(cluster):
    first, second = cluster.clients
    expected = post(first, output="labels.png", **BRIEF).content
    urls = [submit(first, **BRIEF) for _ in range(6)]
    computing(first, urls[2])
    for victim in (cluster.apis[0], cluster.workers[1]):
        victim.kill()
    cluster.postgres.stop()
    for response in (second.get("/readyz"), second.get(urls[0]), post(second, headers=ASYNC)):
        problem(response, 503, "database_unavailable")
    assert second.get("/healthz").status_code == 200
    assert post(second, "/v1/edges/canny").status_code == 200

    # These two start during the outage, and wait for it to end.
    restarted = [victim.start() for victim in (cluster.apis[0], cluster.workers[1])]
    eventually(lambda: all(one.events("database_unavailable") for one in restarted), seconds=120)
    problem(first.get("/readyz"), 503, "starting")
    cluster.postgres.start()
    for member in restarted:
        member.wait_until_ready()
    for url in urls:
        assert first.get(ended(second, url)["outputs"]["labels.png"]).content == expected


def test_jobs_outlive_the_storage(cluster):
    client = cluster.clients[0]
    url = submit(client, **BRIEF)
    computing(client, url)
    cluster.s3.process.send_signal(SIGSTOP)
    try:
        for response in (client.get("/readyz"), post(client, headers=ASYNC)):
            problem(response, 503, "storage_unavailable")
    finally:
        cluster.s3.process.send_signal(SIGCONT)
    assert client.get(ended(client, url)["outputs"]["labels.png"]).status_code == 200
    assert client.get("/readyz").status_code == 200


def test_random_kills_and_a_restart_lose_no_job(cluster):
    restart = cluster.postgres.restart
    assert survive(cluster.apis, cluster.workers, jobs=40, kills=5, midway=restart) == 40
