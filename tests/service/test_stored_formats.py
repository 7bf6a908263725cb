import io
import json
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pytest

from app.jobs.job import FORMAT
from tests.calls import ended
from tests.servers import Server
from tests.stored_jobs import ARCHIVES


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_jobs_of_every_format_open_whole(tmp_path, version):
    with zipfile.ZipFile(ARCHIVES / f"jobs-format-{version}.zip") as archive:
        archive.extractall(tmp_path)
    with closing(sqlite3.connect(tmp_path / "data/jobs.sqlite")) as database:
        database.executescript((tmp_path / "jobs.sql").read_text())
    files = list(tmp_path.glob("outputs/*/*"))
    assert files

    with Server(tmp_path, retention=1e9) as server:
        for file in files:
            response = server.client.get(f"/v1/jobs/{file.parent.name}/outputs/{file.name}")
            assert response.status_code == 200, response.text
            if file.suffix == ".npy":
                now = np.load(io.BytesIO(response.content))
                np.testing.assert_allclose(now, np.load(file), rtol=1e-3, atol=1e-4, strict=True)
            else:
                assert_holds(response.json(), json.loads(file.read_text()))
        assert ended(server.client, (tmp_path / "queued").read_text())["status"] == "succeeded"


def assert_holds(now, then):
    """A later version may say more, but nothing else."""
    if isinstance(then, dict):
        for name in then.keys() - {"version"}:
            assert_holds(now[name], then[name])
    else:
        assert now == then
