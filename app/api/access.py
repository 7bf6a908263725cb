"""Who may call, and as whom."""

import hashlib
import ipaddress

from starlette.datastructures import Headers

from app.errors import Problem
from app.jobs.database import Database
from app.logs import log
from app.settings import Settings

ANYONE = "anyone"  # owns the jobs that are made without a key
PROXY_HEADERS = (
    "forwarded",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-real-ip",
)


class Access:
    def __init__(self, settings: Settings, host: str, database: Database) -> None:
        self._mode, self._database = settings.auth, database
        # Only digests are compared, so the time that a comparison takes tells nothing of a key.
        self._owners = {_digest(key) for key in settings.api_keys}
        self._always = self._mode == "required" or bool(self._owners) or not _is_loopback(host)

    def provide_key(self) -> None:
        """Where no key is set, use and show the one that the database keeps."""
        if self._mode != "off" and not self._owners:
            key = self._database.secret("api_key")
            self._owners = {_digest(key)}
            when = "every call" if self._always else "calls through a proxy"
            log(f"API key for {when}; set EDGECUT_API_KEYS to choose your own", key=key)

    def caller(self, headers: Headers) -> str:
        """Return the name that the caller's jobs are kept under, or refuse the call."""
        if self._mode == "off":
            return ANYONE
        scheme, _, key = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and (owner := _digest(key.strip())) in self._owners:
            return owner
        if not self._always and not any(name in headers for name in PROXY_HEADERS):
            return ANYONE
        detail = (
            f"{'That is not a valid' if key else 'This call needs an'} API key. Send "
            "`Authorization: Bearer KEY`, with one of EDGECUT_API_KEYS or, if none is set, "
            "the key that the server printed when it started."
        )
        raise Problem(401, "unauthorized", detail, headers={"WWW-Authenticate": "Bearer"})


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
