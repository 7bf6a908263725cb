"""Removing jobs, and stray files, that have outlived `RETENTION`."""

import time
from datetime import datetime, timedelta

from app.jobs.registry import Registry, is_job_id

BATCH = 1000
STRAY_SEARCH_SECONDS = 600
UPLOAD_GRACE = timedelta(minutes=5)  # an upload is stored a moment before its job exists


class Expiry:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._next_stray_search = 0.0

    def sweep(self) -> None:
        registry = self._registry
        oldest = registry.database.now() - timedelta(seconds=registry.settings.retention)
        for job_id in registry.engine.finished_before(oldest, BATCH):
            registry.erase(job_id)
        if time.monotonic() >= self._next_stray_search:
            self._erase_strays(oldest - UPLOAD_GRACE)
            self._next_stray_search = time.monotonic() + STRAY_SEARCH_SECONDS

    def _erase_strays(self, oldest: datetime) -> None:
        """Erase files without a job, which a crash between the two writes leaves behind."""
        storage, engine = self._registry.storage, self._registry.engine
        for job_id, written in storage.last_written().items():
            if written < oldest and is_job_id(job_id) and engine.get(job_id) is None:
                storage.erase(job_id)
