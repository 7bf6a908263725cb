"""Where jobs' files are kept: a folder or an S3 bucket, with one prefix for each job."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import unquote, urlsplit

from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from app.errors import unavailable
from app.settings import Settings

JOBS = "jobs"
LARGEST_PUT = 32 * 2**20  # beyond it a file goes in parts, each within the read timeout
# Uploads stop before a disk is full, leaving room for accepted jobs and the database.
HEADROOM_BYTES, HEADROOM_SHARE = 64 * 2**20, 0.1


@contextmanager
def outages_as_problems() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        if any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT)):
            detail = "The server's disk is full. Delete finished jobs, or try again later."
            raise unavailable("disk_full", detail) from error
        detail = "The job storage cannot be reached. Accepted jobs are safe; try again shortly."
        raise unavailable("storage_unavailable", detail) from error


class Storage:
    """Files appear whole or not at all. A call that cannot reach them raises a 503."""

    def __init__(self, store: LocalStore | S3Store) -> None:
        self._store = store

    @outages_as_problems()
    def check(self) -> None:
        self._store.list_with_delimiter("probe")

    @outages_as_problems()
    def put(self, job_id: str, name: str, content: bytes, *, accepted: bool) -> None:
        """Store a file. One of a job that is already `accepted` may use the last free space."""
        self._store.put(
            f"{JOBS}/{job_id}/{name}", content, use_multipart=len(content) > LARGEST_PUT
        )

    @outages_as_problems()
    def get(self, job_id: str, name: str) -> bytes | None:
        try:
            return self._store.get(f"{JOBS}/{job_id}/{name}").bytes().to_bytes()
        except FileNotFoundError:
            self.check()  # a missing bucket or mount is an outage, not a missing file
            return None

    @outages_as_problems()
    def delete(self, job_id: str, name: str) -> None:
        with suppress(FileNotFoundError):
            self._store.delete(f"{JOBS}/{job_id}/{name}")

    @outages_as_problems()
    def erase(self, job_id: str) -> None:
        if paths := [one["path"] for one in self._store.list(f"{JOBS}/{job_id}").collect()]:
            self._store.delete(paths)

    @outages_as_problems()
    def last_written(self) -> dict[str, datetime]:
        """Return the id of every job that has files here, and the time of its newest."""
        files = sorted(self._store.list(JOBS).collect(), key=lambda one: one["last_modified"])
        return {one["path"].split("/")[1]: one["last_modified"] for one in files}


class Folder(Storage):
    """Adds what only a disk has: free space, and directories with half-written files in them."""

    def __init__(self, folder: Path) -> None:
        self._jobs = folder / JOBS
        self._jobs.mkdir(mode=0o700, parents=True, exist_ok=True)
        super().__init__(LocalStore(folder))

    @outages_as_problems()
    def check(self) -> None:
        os.scandir(self._jobs).close()

    @outages_as_problems()
    def put(self, job_id: str, name: str, content: bytes, *, accepted: bool) -> None:
        disk = shutil.disk_usage(self._jobs)
        headroom = min(HEADROOM_BYTES, HEADROOM_SHARE * disk.total) / (4 if accepted else 1)
        if disk.free - len(content) < headroom:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        super().put(job_id, name, content, accepted=accepted)

    @outages_as_problems()
    def erase(self, job_id: str) -> None:
        self.check()
        with suppress(FileNotFoundError):
            shutil.rmtree(self._jobs / job_id)

    @outages_as_problems()
    def last_written(self) -> dict[str, datetime]:
        times = {}
        for job in self._jobs.iterdir():
            with suppress(FileNotFoundError):
                times[job.name] = datetime.fromtimestamp(job.stat().st_mtime, UTC)
        return times


def open_storage(settings: Settings) -> Storage:
    url = settings.storage_url
    if url is None:
        return Folder(settings.data_dir)
    if url.startswith("file:"):
        return Folder(Path(unquote(urlsplit(url).path)))
    # The endpoint, region and credentials come from the usual AWS_* variables.
    brief = timedelta(seconds=3)
    return Storage(
        S3Store.from_url(
            url,
            client_options={
                "allow_http": True,  # only an AWS_ENDPOINT_URL can ask for it
                "connect_timeout": brief,
                "read_timeout": 3 * brief,
                "timeout": timedelta(minutes=5),
            },
            retry_config={"max_retries": 2, "retry_timeout": brief},
        )
    )
