"""What a browser loads: the playground, its samples, and the API's documentation."""

from functools import cache
from pathlib import Path

import imagecodecs
from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from app.errors import Problem
from core.samples import SAMPLES

PLAYGROUND = Path(__file__).parent.parent / "playground"
DOCS = Path(__file__).with_name("docs.html")


def add_pages(app: FastAPI) -> None:
    app.mount("/playground", StaticFiles(directory=PLAYGROUND, check_dir=False))
    pages = {"/": playground, "/docs": docs, "/samples": samples, "/samples/{name}.png": sample}
    for path, handler in pages.items():
        app.add_api_route(path, handler, include_in_schema=False)  # type: ignore[arg-type]


async def playground() -> Response:
    return FileResponse(PLAYGROUND / "index.html")


async def docs() -> Response:
    return FileResponse(DOCS)


async def samples() -> list[str]:
    return list(SAMPLES)


def sample(name: str) -> Response:
    if name not in SAMPLES:
        raise Problem(404, "not_found", f"The samples are {', '.join(SAMPLES)}.")
    return Response(_sample_png(name), media_type="image/png")


@cache
def _sample_png(name: str) -> bytes:
    return bytes(imagecodecs.png_encode(SAMPLES[name]()))
