"""What every request passes through: its id, its key, its errors and its log line."""

import logging
import re
import secrets
import time
from contextlib import ExitStack

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import metrics
from app.api.access import Access
from app.api.responses import problem_response
from app.errors import REFUSALS, as_problem, internal_error, unavailable
from app.logs import log, request_id
from app.service import Service

SAFE_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
GUARDED = ("/v1/", "/metrics")
PROBES = ("/healthz", "/readyz", "/metrics")  # too frequent to log
CLIENT_LEFT = 499


class Gate:
    """Middleware, so that a key is checked before any of the body is read."""

    def __init__(self, app: ASGIApp, service: Service, access: Access) -> None:
        self._app, self._service, self._access = app, service, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, status, headers = time.perf_counter(), CLIENT_LEFT, Headers(scope=scope)
        offered = headers.get("x-request-id", "")
        identity = offered if SAFE_ID.fullmatch(offered) else secrets.token_hex(8)
        request_id.set(identity)
        path = self._place_under_root(scope)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                ours = [
                    (b"x-request-id", identity.encode()),
                    (b"x-content-type-options", b"nosniff"),
                ]
                message["headers"] = [*message["headers"], *ours]
            await send(message)

        try:
            with ExitStack() as held:
                scope["state"] = {"held": held, "owner": self._admit(path, headers)}
                await self._app(scope, receive, send_with_id)
        except ClientDisconnect:
            pass
        except Exception as error:
            problem = as_problem(error) if isinstance(error, REFUSALS) else internal_error()
            if not isinstance(error, REFUSALS):
                log("request failed", logging.ERROR, trace=True)
            if status == CLIENT_LEFT:  # nothing has been sent yet
                await problem_response(problem)(scope, receive, send_with_id)
        _record(scope, path, status, time.perf_counter() - start)

    def _place_under_root(self, scope: Scope) -> str:
        """Return the path below `ROOT_PATH`, which a proxy may or may not have taken off."""
        root = self._service.settings.root_path
        path: str = scope["path"]
        if f"{path}/".startswith(f"{root}/"):
            path = path.removeprefix(root) or "/"
        scope["root_path"], scope["path"] = root, root + path
        return path

    def _admit(self, path: str, headers: Headers) -> str | None:
        if not path.startswith(GUARDED):
            return None
        if not self._service.ready.is_set():
            raise starting()
        return self._access.caller(headers)


def starting() -> Exception:
    detail = "edgecut is starting: compiling kernels, or waiting for its database. See /readyz."
    return unavailable("starting", detail)


def _record(scope: Scope, path: str, status: int, seconds: float) -> None:
    route = getattr(scope.get("route"), "path", "other")
    metrics.REQUESTS.labels(route, status).inc()
    metrics.REQUEST_SECONDS.labels(route).observe(seconds)
    if path not in PROBES:
        verb, milliseconds = scope["method"], round(seconds * 1000, 1)
        log("request", method=verb, path=path[:200], status=status, milliseconds=milliseconds)
