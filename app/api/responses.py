"""Files and problems as HTTP responses."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from app.api.uploads import STALL_SECONDS
from app.capacity import Capacity
from app.errors import Problem
from app.files.outputs import zipped
from app.pipeline import Task
from core.result import Result

PROBLEM_JSON = "application/problem+json"
ZIP = "application/zip"
CHUNK = 2**20


class Download(Response):
    """Sent in pieces, so that a slow reader holds its request open and its memory stays counted."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        with suppress(TimeoutError):  # a reader that has stopped is dropped
            for start in range(0, max(len(self.body), 1), CHUNK):
                piece, more = self.body[start : start + CHUNK], start + CHUNK < len(self.body)
                async with asyncio.timeout(STALL_SECONDS):
                    await send({"type": "http.response.body", "body": piece, "more_body": more})
        if self.background:
            await self.background()


def download(task: Task, result: Result[Any], names: Sequence[str], capacity: Capacity) -> Download:
    """Render one output, or a ZIP of several."""
    files = task.render(result, names, capacity.more_memory)
    if len(names) == 1:
        name = names[0]
        content, media_type = files[name], task.outputs[name].media_type
    else:
        with task.timing("encode"):
            name, content, media_type = f"{task.order.method}.zip", zipped(files), ZIP
    timings = (f"{stage};dur={seconds * 1000:.2f}" for stage, seconds in task.seconds.items())
    headers = {
        "Content-Disposition": f'inline; filename="{name}"',
        "Cache-Control": "no-store",
        "Server-Timing": ", ".join(timings),
    }
    if result.warnings:
        headers["Edgecut-Warning"] = ", ".join(dict.fromkeys(one.code for one in result.warnings))
    return Download(content, headers=headers, media_type=media_type)


def problem_response(problem: Problem) -> Response:
    return Response(json.dumps(problem.body()), problem.status, problem.headers, PROBLEM_JSON)
