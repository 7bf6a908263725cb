"""Telling processes at once that a job was queued or has ended.

A signal only saves time: whoever waits for one also polls, so it may be lost.
"""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel, ValidationError

from app.jobs.database import POSTGRES_OPTIONS, Database

CHANNEL = "edgecut"


class Signal(BaseModel):
    kind: Literal["queued", "ended"]
    job_id: str
    method: str = ""
    seconds: dict[str, float] = {}  # by stage, if it was computed


class Signals:
    """Reaches this process directly, and the others through PostgreSQL."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._sender = secrets.token_hex(8)
        self.listeners: list[Callable[[Signal], None]] = []

    def start(self) -> None:
        if self._database.shared:
            threading.Thread(target=self._listen, name="signals", daemon=True).start()

    def send(self, signal: Signal) -> None:
        self._deliver(signal)
        if self._database.shared:
            notify = sa.func.pg_notify(CHANNEL, f"{self._sender} {signal.model_dump_json()}")
            with suppress(sa.exc.SQLAlchemyError), self._database.pool.begin() as connection:
                connection.execute(sa.select(notify))

    def _deliver(self, signal: Signal) -> None:
        for listener in self.listeners:
            listener(signal)

    def _listen(self) -> None:
        import psycopg

        url = self._database.url
        options = {**POSTGRES_OPTIONS, **url.get_dialect()().create_connect_args(url)[1]}
        while True:
            with (
                suppress(psycopg.Error, ValidationError),
                psycopg.connect(autocommit=True, **options) as connection,
            ):
                connection.execute(f"LISTEN {CHANNEL}")
                for notice in connection.notifies():
                    sender, _, body = notice.payload.partition(" ")
                    if sender != self._sender:
                        self._deliver(Signal.model_validate_json(body))
            time.sleep(1)
