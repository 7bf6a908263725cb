"""The application, and the server that runs it."""

import asyncio
import signal
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from app import VERSION
from app.api.access import Access
from app.api.desk import Desk
from app.api.gate import Gate
from app.api.jobs import add_jobs
from app.api.methods import add_methods
from app.api.openapi import components
from app.api.pages import add_pages
from app.api.probes import add_probes
from app.api.responses import problem_response
from app.errors import Problem
from app.logs import log, start_logging
from app.service import Service
from app.settings import read_settings
from app.warmup import warm_up

DESCRIPTION = """Finds edges and regions in images. Only `image` is required: a parameter left out
takes its default or is estimated, and `output=result.json` tells what was used."""


def create_app(service: Service, host: str) -> FastAPI:
    access = Access(service.settings, host, service.registry.database)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.start(warm_up, access.provide_key)
        yield
        await asyncio.to_thread(service.stop)

    app = FastAPIOffline(
        title="edgecut",
        version=VERSION,
        description=DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        static_url="/swagger",
        redirect_slashes=False,  # a redirect would name a host, which a proxy may hide
        exception_handlers={HTTPException: _no_such_route},
    )
    app.state.desk = Desk(service)
    app.add_middleware(Gate, service=service, access=access)
    for add in (add_methods, add_jobs, add_probes):
        add(app.router)
    add_pages(app)

    routes_document = app.openapi

    def document() -> dict[str, Any]:
        return routes_document() | {"components": components()}

    app.openapi = document  # type: ignore[method-assign]
    return app


def serve(host: str, port: int) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests and jobs that are under way."""
    start_logging()
    settings = read_settings()
    listener = _listen(host, port)
    app = create_app(Service(settings), host)
    log("listening", url=f"http://{f'[{host}]' if ':' in host else host}:{port}")
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=75,  # longer than proxies keep an idle connection
        timeout_graceful_shutdown=int(settings.wait_timeout) + 30,
    )
    # Once it has drained, uvicorn raises the signal again, which would look like a crash.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise SystemExit(f"edgecut cannot start: {error.strerror}. Try --host or --port.") from None


async def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    code = "method_not_allowed" if error.status_code == 405 else "not_found"
    detail = f"There is no {request.method} {request.scope['path']:.200}. /docs lists the routes."
    headers = dict(error.headers or {})
    return problem_response(Problem(error.status_code, code, detail, headers=headers))
