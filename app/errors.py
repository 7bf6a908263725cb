"""Refusals, in the form that RFC 9457 gives them."""

from http import HTTPStatus
from typing import Any

from pydantic import ValidationError

from core.errors import InputError

RETRY_SECONDS = 2


class Problem(Exception):  # noqa: N818  (the RFC's word)
    """A request that cannot be served. `detail` names the cause and the remedy."""

    def __init__(
        self,
        status: int,
        code: str,
        detail: str,
        *fields: str,
        headers: dict[str, str] | None = None,
        **members: Any,
    ) -> None:
        super().__init__(detail)
        self.status, self.code, self.detail = status, code, detail
        self.headers = headers or {}
        self.members = {"errors": [{"field": one, "detail": detail} for one in fields], **members}

    def body(self) -> dict[str, Any]:
        title = HTTPStatus(self.status).phrase
        standard = {"type": "about:blank", "title": title, "status": self.status}
        return {**standard, "code": self.code, "detail": self.detail, **self.members}

    @classmethod
    def from_body(cls, body: dict[str, Any]) -> "Problem":
        return cls(body["status"], body["code"], body["detail"], errors=body["errors"])


def unavailable(code: str, detail: str, status: int = 503) -> Problem:
    """A refusal that time will mend."""
    return Problem(status, code, detail, headers={"Retry-After": str(RETRY_SECONDS)})


def internal_error() -> Problem:
    return Problem(500, "internal_error", "edgecut failed. The server's log has the cause.")


def as_problem(error: Problem | InputError | ValidationError) -> Problem:
    """Express any of the three kinds of refusal as a `Problem`."""
    if isinstance(error, Problem):
        return error
    if isinstance(error, InputError):
        return Problem(422, "invalid_parameter", str(error), *error.fields)
    details: dict[str, str] = {}
    for one in error.errors():
        field = str(one["loc"][0])
        details.setdefault(field, f"`{field}` is {one['input']!r:.60}. {one['msg']}.")
    errors = [{"field": field, "detail": detail} for field, detail in details.items()]
    return Problem(422, "invalid_parameter", " ".join(details.values()), errors=errors)


REFUSALS = (Problem, InputError, ValidationError)
