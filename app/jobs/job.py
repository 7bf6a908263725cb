"""A job, as the database holds it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

FORMAT = 1  # of tickets, outcomes and the files in storage

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]


class Ticket(BaseModel):
    """What a job is queued with. All that the client sent is in storage, not here."""

    format: int = FORMAT
    method: str
    upload: str  # its name in the job's storage
    fingerprint: str | None = None  # of an order that came with an idempotency key
    memory: int
    request_id: str | None = None
    accepted_at: float  # by the API's clock, for timing the wait: SQLite's may count whole seconds


class Progress(BaseModel):
    """What a running job last wrote. The write is also its heartbeat."""

    fraction: float = 0
    stage: str = "starting"
    crashes: int = 0  # children that died under it
    started_at: datetime | None = None  # the engine forgets this on a cancel


class Outcome(BaseModel):
    solution: str | None = None  # its name in the job's storage
    error: dict[str, Any] | None = None  # a problem's body
    seconds: dict[str, float] = {}  # by stage


@dataclass(frozen=True)
class Job:
    id: str
    owner: str
    status: Status
    ticket: Ticket
    progress: Progress
    outcome: Outcome
    attempt: int  # how many times a worker has taken it
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
