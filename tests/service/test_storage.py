import errno
import os
import subprocess

import pytest

from app.jobs.expiry import Expiry
from app.jobs.registry import Registry
from app.settings import Settings
from tests.calls import ASYNC, BRIEF, computing, ended, post, problem, stored, submit
from tests.servers import Server, eventually


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_refuses_new_jobs_and_holds_accepted_ones(tmp_path, small_disk):
    with Server(tmp_path, data_dir=small_disk) as server:
        client, filler = server.client, small_disk / "filler"
        url = submit(client, **BRIEF)
        computing(client, url)
        with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
            filler.write_bytes(bytes(32 * 2**20))
        problem(post(client, headers=ASYNC), 503, "disk_full")
        problem(post(client), 503, "disk_full")
        assert post(client, "/v1/edges/canny").status_code == 200
        assert client.get(url, headers={"Prefer": "wait=3"}).json()["status"] == "running"
        filler.unlink()
        assert ended(client, url)["status"] == "succeeded"
        assert len(stored(server)) == 1


def test_a_missing_folder_is_an_outage_that_mends(tmp_path):
    shared, away = tmp_path / "shared files", tmp_path / "away"
    with Server(tmp_path, storage_url=shared.as_uri()) as server:
        client = server.client
        output = ended(client, submit(client))["outputs"]["labels.png"]
        shared.rename(away)
        for response in (client.get("/readyz"), client.get(output), post(client)):
            problem(response, 503, "storage_unavailable")
        assert client.get("/healthz").status_code == 200
        away.rename(shared)
        eventually(lambda: client.get("/readyz").status_code == 200)
        assert client.get(output).status_code == 200


def test_only_old_files_without_a_job_are_swept(tmp_path):
    registry = Registry(Settings(data_dir=tmp_path))
    registry.open()
    old, fresh, foreign = "a" * 32, "b" * 32, "holiday photos"
    for name in (old, fresh, foreign):
        (tmp_path / "jobs" / name).mkdir()
        (tmp_path / "jobs" / name / "order.zip#1").touch()
    for name in (old, foreign):
        os.utime(tmp_path / "jobs" / name, (0, 0))
    Expiry(registry).sweep()
    registry.database.pool.dispose()
    assert {path.name for path in (tmp_path / "jobs").iterdir()} == {fresh, foreign}
