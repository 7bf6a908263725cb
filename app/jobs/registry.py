"""Jobs as a whole: each is a row in the engine and files in storage, kept in step here."""

import hashlib
import hmac
import re
import secrets
import time
from contextlib import suppress

from app.errors import Problem, unavailable
from app.jobs.archives import pack_order
from app.jobs.database import Database
from app.jobs.engine import Engine
from app.jobs.job import Job, Ticket
from app.jobs.signals import Signal, Signals
from app.jobs.storage import open_storage
from app.logs import request_id
from app.pipeline import Task
from app.settings import Settings

ID_LENGTH = 32  # hexadecimal digits


class Registry:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.engine = Engine(self.database)
        self.storage = open_storage(settings)
        self.signals = Signals(self.database)
        self._id_secret = b""

    def open(self) -> None:
        """Create or upgrade the tables. In an outage it raises, and may be called again."""
        self.engine.migrate()
        self._id_secret = self.database.secret("job_ids").encode()
        self.signals.start()

    def check(self) -> None:
        self.database.now()
        self.storage.check()

    def submit(self, task: Task, owner: str, idempotency_key: str | None) -> str:
        """Accept a job, and return its id. Once this returns, no crash can lose it."""
        packed = pack_order(task.order)
        ticket = Ticket(
            method=task.order.method,
            upload=f"order-{secrets.token_hex(4)}.zip",
            memory=task.memory(outputs=()),
            request_id=request_id.get(),
            accepted_at=time.time(),
        )
        if idempotency_key is None:
            job_id = secrets.token_hex(ID_LENGTH // 2)
            self._enqueue(job_id, owner, ticket, packed)
            return job_id

        named = f"{owner} {idempotency_key}".encode()
        job_id = hmac.new(self._id_secret, named, "sha256").hexdigest()[:ID_LENGTH]
        ticket.fingerprint = hashlib.sha256(packed).hexdigest()
        if (job := self.engine.get(job_id)) is None:
            self._enqueue(job_id, owner, ticket, packed)
            job = self.find(job_id, owner)
            if job.ticket.upload != ticket.upload:  # a twin of this request came first
                self.storage.delete(job_id, ticket.upload)
        if job.ticket.fingerprint != ticket.fingerprint:
            detail = "This Idempotency-Key belongs to a different request. Use a new key."
            raise Problem(422, "idempotency_key_reused", detail, "Idempotency-Key")
        return job_id

    def find(self, job_id: str, owner: str) -> Job:
        """Return a job to its owner. To anyone else it does not exist."""
        job = self.engine.get(job_id) if is_job_id(job_id) else None
        if job is None or job.owner != owner:
            raise no_such_job()
        return job

    def read(self, job: Job, name: str) -> bytes:
        content = self.storage.get(job.id, name)
        if content is None:
            detail = (
                "The job's files are not in storage. They were deleted, or the servers do not "
                "share one EDGECUT_STORAGE_URL."
            )
            raise Problem(404, "job_files_missing", detail)
        return content

    def cancel(self, job_id: str) -> None:
        self.engine.cancel(job_id)
        self.signals.send(Signal(kind="ended", job_id=job_id))

    def erase(self, job_id: str) -> None:
        """Remove a job that has ended. The row goes last, so that a failure can be retried."""
        self.storage.erase(job_id)
        self.engine.forget(job_id)

    def _enqueue(self, job_id: str, owner: str, ticket: Ticket, packed: bytes) -> None:
        if self.engine.has_queued(self.settings.max_queue):
            limit = f"{self.settings.max_queue} jobs (EDGECUT_MAX_QUEUE)"
            raise unavailable("queue_full", f"The queue holds {limit}. Try again shortly.", 429)
        try:
            self.storage.put(job_id, ticket.upload, packed, accepted=False)
            self.engine.enqueue(job_id, owner, ticket)
        except Problem:
            # The row may have been written though its answer was lost; then the upload stays.
            with suppress(Problem):
                if self.engine.get(job_id) is None and ticket.fingerprint is None:
                    self.storage.erase(job_id)
            raise
        self.signals.send(Signal(kind="queued", job_id=job_id))


def is_job_id(text: str) -> bool:
    return re.fullmatch(f"[0-9a-f]{{{ID_LENGTH}}}", text) is not None


def no_such_job() -> Problem:
    detail = "There is no such job. It may have expired, or belong to another key."
    return Problem(404, "job_not_found", detail)
