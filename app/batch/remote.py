"""Computing a batch's files on a server."""

import io
import threading
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote

import httpx

from app.batch.engines import Answer, StoppedError
from app.errors import Problem
from app.methods import ROUTES
from app.pipeline import Order

BUSY = (429, 502, 503)
PATIENCE_SECONDS = 900  # for a server that stays busy
CONNECTION_PAUSES = (0.2, 1.0, 3.0)


class RemoteEngine:
    def __init__(self, url: str, key: str | None, jobs: int) -> None:
        if not url.startswith(("http://", "https://")):
            raise StoppedError("--url begins with http:// or https://.")
        self.jobs = jobs
        self._closed = threading.Event()
        self._following: set[str] = set()
        try:
            self._client = httpx.Client(
                base_url=f"{url.rstrip('/')}/v1/",
                headers={"Authorization": f"Bearer {key.strip()}"} if key else {},
                timeout=httpx.Timeout(PATIENCE_SECONDS, connect=10),
                limits=httpx.Limits(max_connections=None),
            )
        except (httpx.InvalidURL, UnicodeError) as error:
            raise StoppedError(f"--url or --key cannot be used: {error}.") from None

    def answer(self, order: Order) -> Answer:
        files = {"image": (order.file_name, order.image)}
        if order.mask is not None:
            files["mask"] = ("mask", order.mask)
        outputs = order.fields["output"]
        response = self._send("POST", ROUTES[order.method].path, data=order.fields, files=files)
        if job_id := _problem_in(response).get("job_id"):
            return self._follow(f"jobs/{quote(job_id, safe='')}", list(outputs))
        content = _checked(response).content
        if len(outputs) == 1:
            return Answer({outputs[0]: content}, _warnings(response))
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return Answer({name: archive.read(name) for name in outputs}, _warnings(response))

    def close(self) -> None:
        """Stop waiting, and stop the jobs that nobody will now collect."""
        self._closed.set()
        for job in self._following.copy():
            self._erase(job)
        self._client.close()

    def _follow(self, job: str, outputs: list[str]) -> Answer:
        """Collect a call that outlasted the server's wait, and went on as a job."""
        self._following.add(job)
        try:
            while True:
                state = _checked(self._send("GET", job, headers={"Prefer": "wait=30"})).json()
                if state["finished_at"]:
                    break
            if state["error"]:
                raise Problem.from_body(state["error"])
            got = {name: _checked(self._send("GET", f"{job}/outputs/{name}")) for name in outputs}
            return Answer({name: got[name].content for name in got}, _warnings(got[outputs[0]]))
        finally:
            self._erase(job)

    def _erase(self, job: str) -> None:
        self._following.discard(job)
        with suppress(httpx.TransportError):  # it expires in any case
            self._client.delete(job, timeout=5)

    def _send(self, verb: str, path: str, **request: Any) -> httpx.Response:
        """Send a request, again for as long as the server asks for that."""
        pauses, waited = list(CONNECTION_PAUSES), 0.0
        while True:
            try:
                response = self._client.request(verb, path, **request)
            except httpx.TransportError as error:
                if not pauses:
                    raise StoppedError(f"the server cannot be reached: {error}.") from None
                pause = pauses.pop(0)
            else:
                if response.status_code not in BUSY or "job_id" in _problem_in(response):
                    return response
                pause = _retry_after(response)
            if (waited := waited + pause) > PATIENCE_SECONDS:
                raise StoppedError(f"the server stays busy for over {PATIENCE_SECONDS} s.")
            if self._closed.wait(pause):
                raise StoppedError("interrupted.")


def _retry_after(response: httpx.Response) -> float:
    given = response.headers.get("Retry-After", "1")
    try:
        date = None if given.isdigit() else parsedate_to_datetime(given)
        seconds = (date - datetime.now(UTC)).total_seconds() if date else float(given)
    except (TypeError, ValueError):
        return 1.0
    return max(seconds, 0.1)


def _problem_in(response: httpx.Response) -> dict[str, Any]:
    is_problem = response.headers.get("Content-Type", "").startswith("application/problem+json")
    return dict(response.json()) if is_problem else {}


def _checked(response: httpx.Response) -> httpx.Response:
    status, problem = response.status_code, _problem_in(response)
    if status == 200:
        return response
    if status == 401:
        raise StoppedError("the server needs a valid key. Set EDGECUT_API_KEY, or give --key.")
    if response.request.method == "POST" and (status in (404, 405) or response.is_redirect):
        raise StoppedError(f"--url is no edgecut server: {response.url.path} answers {status}.")
    if problem:
        raise Problem.from_body(problem)
    raise Problem(502, "bad_answer", f"The server answered {status} {response.reason_phrase}.")


def _warnings(response: httpx.Response) -> list[str]:
    return response.headers.get_list("Edgecut-Warning", split_commas=True)
