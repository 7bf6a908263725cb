"""The `EDGECUT_*` environment variables."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.files.reading import DEFAULT_MAX_PIXELS

PREFIX = "EDGECUT_"
Seconds = Annotated[float, Field(gt=0, le=1e9)]


class Settings(BaseSettings):
    """docs/deployment.md says what each one does."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    data_dir: Path = platformdirs.user_data_path("edgecut")
    database_url: str | None = None
    storage_url: str | None = None
    workers: int = Field(default=2, ge=0, le=256)

    api_keys: Annotated[tuple[str, ...], NoDecode] = ()
    auth: Literal["auto", "required", "off"] = "auto"
    root_path: str = Field(default="", pattern=r"^(/[A-Za-z0-9._~-]+)*$")

    max_upload_bytes: int = Field(default=256 * 2**20, gt=0)
    max_pixels: int = Field(default=DEFAULT_MAX_PIXELS, gt=0)
    max_memory: int | None = Field(default=None, gt=0)
    max_queue: int = Field(default=1000, gt=0)
    max_waiting: int | None = Field(default=None, gt=0)
    job_timeout: Seconds = 600
    wait_timeout: Seconds = 50
    retention: Seconds = 24 * 3600

    @field_validator("api_keys", mode="before")
    @classmethod
    def _split_keys(cls, keys: Any) -> Any:
        if not isinstance(keys, str):
            return keys
        if listed := [key.strip() for key in keys.split(",") if key.strip()]:
            return listed
        raise ValueError("list at least one key, or leave it out")

    @field_validator("root_path", mode="before")
    @classmethod
    def _one_leading_slash(cls, path: str) -> str:
        return f"/{path.strip('/')}".removesuffix("/")

    @field_validator("database_url")
    @classmethod
    def _known_database(cls, url: str | None) -> str | None:
        if url and not url.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
            raise ValueError("give a postgresql:// URL, or leave it out to use SQLite")
        if url and not urlsplit(url).path.strip("/"):
            raise ValueError("name the database, as in postgresql://user@host/edgecut")
        return url

    @field_validator("storage_url")
    @classmethod
    def _known_storage(cls, url: str | None) -> str | None:
        if url and not (
            url.startswith("file:///") or (url[:5] == "s3://" and urlsplit(url).netloc)
        ):
            raise ValueError("give file:///absolute/folder or s3://bucket/prefix")
        return url

    @model_validator(mode="after")
    def _work_together(self) -> Self:
        if self.database_url and not self.storage_url:
            raise ValueError(
                f"with {PREFIX}DATABASE_URL, also set {PREFIX}STORAGE_URL to a folder or bucket "
                "that every API and worker shares"
            )
        if self.auth == "off" and self.api_keys:
            raise ValueError(f"{PREFIX}AUTH=off would ignore {PREFIX}API_KEYS; remove one of them")
        return self


def read_settings() -> Settings:
    """Read the environment, or exit saying what is wrong with it. Values may be secret."""
    try:
        return Settings()
    except ValidationError as error:
        lines = [
            "".join(f"{PREFIX}{str(name).upper()}: " for name in one["loc"][:1])
            + one["msg"].removeprefix("Value error, ")
            for one in error.errors()
        ]
        raise SystemExit(f"edgecut cannot start: {'; '.join(lines)}.") from None
