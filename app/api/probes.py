"""What a load balancer and Prometheus ask."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from app import metrics
from app.api.desk import desk_of
from app.api.gate import starting
from app.api.openapi import probe_operation
from app.errors import Problem
from app.jobs.engine import Engine


def add_probes(router: APIRouter) -> None:
    router.get("/healthz", **probe_operation("healthz", "application/json", []))(healthz)
    router.get("/readyz", **probe_operation("readyz", "application/json", [503]))(readyz)
    router.get("/metrics", **probe_operation("metrics", "text/plain", [401, 503]))(scrape)


async def healthz() -> Response:
    """The process is alive."""
    return JSONResponse({"status": "alive"})


async def readyz(request: Request) -> Response:
    """The kernels are compiled, and the database and storage answer."""
    desk = desk_of(request)
    if not desk.service.ready.is_set():
        raise starting()
    await desk.file(desk.registry.check)
    return JSONResponse({"status": "ready"})


async def scrape(request: Request) -> Response:
    """Metrics, in Prometheus's text format."""
    desk = desk_of(request)
    text = await desk.file(_measure, desk.registry.engine)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _measure(engine: Engine) -> bytes:
    for gauge, status in ((metrics.QUEUE_DEPTH, "queued"), (metrics.JOBS_RUNNING, "running")):
        try:
            gauge.set(engine.count(status))  # type: ignore[arg-type]
        except Problem:
            gauge.set(float("nan"))
    return generate_latest()
