"""Keep jobs as this version stores them: `python -m tests.stored_jobs`, once for each format.

The archive holds the database as SQL, the jobs' files, and the outputs that they gave.
"""

import sqlite3
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np

from app.jobs.job import FORMAT
from app.methods import ROUTES
from tests.calls import blocks, encoded, ended, submit
from tests.servers import Server

ARCHIVES = Path(__file__).parent / "service"
FIELDS = {
    "image": encoded(blocks(height=18, width=24)),
    "mask": encoded(np.tri(18, 24, 16, np.uint8)),
}


def keep_jobs(home, archive):
    with Server(home) as server:
        for route in ROUTES.values():
            job = ended(server.client, submit(server.client, f"/v1/{route.path}", **FIELDS))
            for name, url in job["outputs"].items():
                if name.endswith((".npy", "result.json", "spectrum.json")) and name != "matrix.npy":
                    archive.writestr(f"outputs/{job['id']}/{name}", server.client.get(url).content)
    with Server(home, workers=0) as server:
        archive.writestr("queued", submit(server.client, **FIELDS))
    with closing(sqlite3.connect(server.data / "jobs.sqlite")) as database:
        database.execute("DELETE FROM edgecut_secrets")
        archive.writestr("jobs.sql", "\n".join(database.iterdump()))
    for file in server.data.glob("jobs/*/*"):
        archive.write(file, file.relative_to(home))


if __name__ == "__main__":
    path = ARCHIVES / f"jobs-format-{FORMAT}.zip"
    with (
        tempfile.TemporaryDirectory() as home,
        zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED) as kept,
    ):
        keep_jobs(Path(home), kept)
