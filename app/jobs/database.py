"""The connection to SQLite or PostgreSQL, and the little that is kept there beside jobs."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from app.errors import unavailable
from app.settings import Settings

CONNECTIONS = 8
# A server that has gone away must fail a call in seconds, not hang it.
POSTGRES_OPTIONS = {
    "connect_timeout": 3,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
SECRETS = sa.Table(
    "edgecut_secrets",
    sa.MetaData(),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)


@contextmanager
def outages_as_problems() -> Iterator[None]:
    try:
        yield
    except (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError) as error:
        cause = getattr(error, "orig", None)
        sqlite_full = getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL"
        if sqlite_full or getattr(cause, "sqlstate", None) == "53100":
            detail = "The database's disk is full. Delete finished jobs, or try again later."
            raise unavailable("disk_full", detail) from error
        detail = "The job database cannot be reached. Accepted jobs are safe; try again shortly."
        raise unavailable("database_unavailable", detail) from error


class Database:
    def __init__(self, settings: Settings) -> None:
        self.shared = settings.database_url is not None
        if settings.database_url:
            self.url = sa.make_url(settings.database_url).set(drivername="postgresql+psycopg")
            options = {k: v for k, v in POSTGRES_OPTIONS.items() if k not in self.url.query}
            self.pool = sa.create_engine(
                self.url,
                connect_args=options,
                pool_size=CONNECTIONS,
                pool_timeout=5,
                pool_pre_ping=True,
            )
        else:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            file = settings.data_dir / "jobs.sqlite"
            file.touch(mode=0o600)  # it holds the key
            self.url = sa.URL.create("sqlite", database=str(file))
            self.pool = sa.create_engine(self.url, pool_size=CONNECTIONS)
            sa.event.listen(self.pool, "connect", _tune_sqlite)

    @outages_as_problems()
    def now(self) -> datetime:
        """Read the database's clock, which is the one that all machines go by."""
        with self.pool.connect() as connection:
            now = connection.execute(sa.select(sa.func.now())).scalar_one()
        return now.astimezone(UTC) if now.tzinfo else now.replace(tzinfo=UTC)

    @outages_as_problems()
    def secret(self, name: str) -> str:
        """Return the secret of this name. The first process to ask makes it."""
        create = sa.schema.CreateTable(SECRETS, if_not_exists=True)
        for statement in (create, SECRETS.insert().values(name=name, value=secrets.token_hex(24))):
            with suppress(sa.exc.IntegrityError), self.pool.begin() as connection:
                connection.execute(statement)
        with self.pool.connect() as connection:
            return str(connection.scalar(sa.select(SECRETS.c.value).where(SECRETS.c.name == name)))


def _tune_sqlite(connection: Any, _: Any) -> None:
    connection.isolation_level = "IMMEDIATE"
    for pragma in (
        "busy_timeout=30000",
        "journal_mode=WAL",
        "synchronous=NORMAL",
        "foreign_keys=ON",
    ):
        connection.execute(f"PRAGMA {pragma}")
