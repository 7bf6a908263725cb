"""What a request asks for beside its form."""

import re
from collections.abc import Collection
from typing import Any

from starlette.requests import Request

from app.errors import Problem
from app.forms import refuse_unknown, single_values

LONGEST_KEY = 255


def preferences(request: Request) -> dict[str, str]:
    """Read `Prefer` (RFC 7240) as names and their values."""
    items = ",".join(request.headers.getlist("prefer")).lower().split(",")
    pairs = (item.partition(";")[0].partition("=") for item in reversed(items))
    return {name.strip(): value.strip(' "') for name, _, value in pairs}


def preferred_wait(request: Request, longest: float) -> float:
    """Return the seconds of `Prefer: wait=N`. As the RFC has it, what is malformed is ignored."""
    seconds = preferences(request).get("wait", "")
    return min(float(seconds), longest) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", seconds) else 0


def idempotency_key(request: Request) -> str | None:
    key = request.headers.get("idempotency-key", "").strip()
    if len(key) > LONGEST_KEY:
        detail = f"An Idempotency-Key has at most {LONGEST_KEY} characters."
        raise Problem(422, "invalid_parameter", detail, "Idempotency-Key")
    return key or None


def query(request: Request, known: Collection[str] = ()) -> dict[str, Any]:
    """Return the query's parameters, refusing any that is not `known`."""
    sent = request.query_params
    refuse_unknown(sent, known, "a query parameter here (a method's parameters are form fields)")
    return single_values({name: sent.getlist(name) for name in sent})
