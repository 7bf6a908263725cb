"""The durable queue. This is the only module that knows it is DBOS."""

import logging
import math
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from dbos import (
    DBOS,
    DBOSClient,
    DBOSPortableJSONSerializer,
    EnqueueOptions,
    WorkflowSerializationFormat,
    WorkflowStatus,
    error,
)

from app.errors import internal_error
from app.jobs.database import Database, outages_as_problems
from app.jobs.job import Job, Outcome, Progress, Status, Ticket

# These names are stored with every job. The version never changes, or an upgrade would strand
# the jobs that were queued before it.
APPLICATION, VERSION, QUEUE, WORKFLOW = "edgecut", "1", "jobs", "solve"
POLL_SECONDS = 0.5
STATUSES: dict[str, Status] = {"ENQUEUED": "queued", "PENDING": "running", "CANCELLED": "canceled"}


class Engine:
    """Queue, read and stop jobs. A call that cannot reach the database raises a 503."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._client = DBOSClient(
            system_database_engine=database.pool,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            lazy=True,
            retry_connection_errors=False,
        )

    @outages_as_problems()
    def migrate(self) -> None:
        self._database.now()  # fails at once in an outage
        DBOS.migrate(self._database.url.render_as_string(hide_password=False))

    @outages_as_problems()
    def enqueue(self, job_id: str, owner: str, ticket: Ticket) -> None:
        """Queue a job, unless one has this id."""
        options = EnqueueOptions(
            workflow_name=WORKFLOW,
            queue_name=QUEUE,
            workflow_id=job_id,
            app_version=VERSION,
            authenticated_user=owner,
            serialization_type=WorkflowSerializationFormat.PORTABLE,
        )
        self._client.enqueue(options, ticket.model_dump())

    @outages_as_problems()
    def get(self, job_id: str) -> Job | None:
        return next(map(_as_job, self._client.list_workflows(workflow_ids=[job_id])), None)

    @outages_as_problems()
    def record(self, job_id: str, progress: Progress) -> None:
        with suppress(error.DBOSNonExistentWorkflowError, error.DBOSNonExistentWorkflowsError):
            self._client.update_workflow_attributes(job_id, progress.model_dump(mode="json"))

    @outages_as_problems()
    def cancel(self, job_id: str) -> None:
        self._client.cancel_workflows([job_id])

    @outages_as_problems()
    def forget(self, job_id: str) -> None:
        self._client.delete_workflows([job_id])

    def count(self, status: Status) -> int:
        """Count the queued or the running jobs."""
        return len(self._rows(status=[name for name, one in STATUSES.items() if one == status]))

    def has_queued(self, count: int) -> bool:
        return bool(self._rows(status="ENQUEUED", offset=count - 1, limit=1))

    def finished_before(self, time: datetime, limit: int) -> list[str]:
        return [
            row.workflow_id for row in self._rows(completed_before=time.isoformat(), limit=limit)
        ]

    def heartbeats(self) -> set[tuple[str, str, int | None]]:
        """Return each running job's id, its worker, and when it last wrote."""
        rows = self._rows(status="PENDING")
        return {(row.workflow_id, str(row.executor_id), row.updated_at) for row in rows}

    @outages_as_problems()
    def _rows(self, **filters: Any) -> list[WorkflowStatus]:
        return self._client.list_workflows(load_input=False, load_output=False, **filters)


class Consumer:
    """Takes jobs from the queue, at most `slots` at a time, and hands each to `run` in a thread."""

    def __init__(self, database: Database, slots: int, run: Callable[[str], Outcome]) -> None:
        dbos = DBOS(
            config={
                "name": APPLICATION,
                "application_version": VERSION,
                "executor_id": secrets.token_hex(8),
                "system_database_url": database.url.render_as_string(hide_password=False),
                "system_database_engine": database.pool,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "use_listen_notify": False,
                "log_level": "ERROR",
            }
        )
        logging.getLogger("dbos").addFilter(_is_news)
        # `register_queue` would store one limit for all workers, whatever their own sizes.
        dbos._registry._register_internal_queue(
            QUEUE, worker_concurrency=slots, polling_interval_sec=POLL_SECONDS
        )

        @DBOS.step(name="supervise")
        def supervise() -> dict[str, Any]:
            return run(str(DBOS.workflow_id)).model_dump()

        @DBOS.workflow(name=WORKFLOW, serialization_type=WorkflowSerializationFormat.PORTABLE)
        def solve(ticket: dict[str, Any]) -> dict[str, Any]:
            return supervise()

    @outages_as_problems()
    def start(self) -> None:
        DBOS.launch()

    def wake(self) -> None:
        """Look at the queue now. Neither a new job nor a freed slot does that by itself."""
        with suppress(Exception):  # before the start, or after the stop
            DBOS.wake_queue(QUEUE)

    @outages_as_problems()
    def requeue_jobs_of(self, workers: Sequence[str]) -> None:
        DBOS.recover_workflows(list(workers))
        self.wake()

    def stop(self, patience: float) -> None:
        """Take no more jobs, and wait this long for those that are running."""
        DBOS.destroy(workflow_completion_timeout_sec=math.ceil(patience))


def _is_news(record: logging.LogRecord) -> bool:
    """DBOS reports a job that was deleted while it ran as an error."""
    raised = record.exc_info[1] if record.exc_info else None
    return not isinstance(raised, error.DBOSNonExistentWorkflowError)


def _as_job(row: WorkflowStatus) -> Job:
    status = STATUSES.get(row.status)
    outcome = Outcome.model_validate(row.output or {})
    progress = Progress.model_validate(row.attributes or {})
    if status is None:
        status = "succeeded" if outcome.solution else "failed"
        if not outcome.solution and not outcome.error:
            outcome.error = internal_error().body()
    created, started, finished = (
        datetime.fromtimestamp(milliseconds / 1000, UTC) if milliseconds else None
        for milliseconds in (row.created_at, row.dequeued_at, row.completed_at)
    )
    assert row.input
    assert created
    return Job(
        id=row.workflow_id,
        owner=row.authenticated_user or "",
        status=status,
        ticket=Ticket.model_validate(row.input["args"][0]),
        progress=progress,
        outcome=outcome,
        attempt=row.recovery_attempts or 0,
        created_at=created,
        started_at=started or (progress.started_at if finished else None),
        finished_at=finished,
    )
