"""The OpenAPI document's parts, derived from the methods' declarations."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from fastapi import Response
from pydantic import BaseModel, Field

from app.api.responses import PROBLEM_JSON, ZIP
from app.forms import Schema, fields_of, outputs_at
from app.jobs.job import Status
from app.methods import ROUTES, Route

RECUT = ("level", "k")  # the query parameters that cut a hierarchy again
REFUSALS = {
    401: "A key is needed, and none or a wrong one was sent",
    404: "No such job or output, for this key",
    408: "The upload stalled",
    409: "The job has not succeeded",
    413: "Too many bytes or pixels, or too much for the server's memory",
    415: "The file is not an image in a format that edgecut reads",
    422: "A bad parameter or a damaged image",
    429: "The queue is full; see `Retry-After`",
    500: "The computation crashed",
    503: "Busy, starting, or without its database or storage; see `Retry-After`",
    504: "The job outlasted the wait, and goes on; see `Location`",
}
FILE = {"type": "string", "format": "binary"}
FILE_FIELDS = {
    "image": FILE | {"description": "JPEG, PNG, TIFF, WebP, AVIF, HEIC, GIF, BMP, PNM or .npy."},
    "mask": FILE | {"description": "An image of the same size; only its non-zero pixels are used."},
}
DOWNLOAD_HEADERS = {
    "Server-Timing": "Milliseconds spent to decode, compute and encode",
    "Edgecut-Warning": "The codes of any warnings; `result.json` has them in words",
}


class FieldError(BaseModel):
    field: str
    detail: str


class ProblemBody(BaseModel, title="Problem", extra="allow"):
    """An error, as in RFC 9457. One that leaves a job running adds its `job_id`."""

    type: str
    title: str
    status: int
    code: str = Field(description="The kind of error, for programs to match")
    detail: str = Field(description="Its cause and remedy")
    errors: list[FieldError]


class JobBody(BaseModel, title="Job"):
    id: str
    method: str
    status: Status
    progress: float = Field(ge=0, le=1)
    stage: str
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    expires_at: datetime | None = Field(description="When it will be erased, once it has ended")
    error: ProblemBody | None
    outputs: dict[str, str] = Field(description="Each output's URL, once it has succeeded")


def components() -> Schema:
    job = JobBody.model_json_schema(ref_template="#/components/schemas/{model}")
    return {
        "schemas": {**job.pop("$defs"), JobBody.__name__: job},
        "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
    }


def method_operation(route: Route) -> dict[str, Any]:
    summary, _, description = route.method.description.partition("\n\n")
    fields = {name: _with_unit(schema) for name, schema in fields_of(route).items()}
    form = {
        "schema": {
            "type": "object",
            "required": ["image"],
            "properties": {"image": FILE_FIELDS["image"], **fields, "mask": FILE_FIELDS["mask"]},
            "additionalProperties": False,
        },
        "encoding": {name: {"explode": True} for name in fields if fields[name]["type"] == "array"},
    }
    job = _job("The job, after `Prefer: respond-async`") | _headers({"Location": "The job's URL"})
    refusals = set(REFUSALS) - (set() if route.slow else {409, 500, 504})
    return _operation(
        route.name,
        route.path.partition("/")[0],
        {200: _download([route], ZIP), 202: job},
        sorted(refusals),
        {
            "parameters": [
                _parameter("header", "Prefer", "`respond-async` answers at once, with a job."),
                _parameter("header", "Idempotency-Key", "The same key gives the same job."),
            ],
            "requestBody": {"required": True, "content": {"multipart/form-data": form}},
            "x-runs-in": "worker" if route.slow else "api",
        },
    ) | {"summary": " ".join(summary.split()), "description": description or summary}


def job_operation(name: str, *, waits: bool = False, empty: bool = False) -> dict[str, Any]:
    parameters = [_parameter("path", "id", "The job's id.")]
    if waits:
        parameters.append(_parameter("header", "Prefer", "`wait=N` waits up to N s for the end."))
    success = {204: {"description": "Erased"}} if empty else {200: _job("The job")}
    return _operation(name, "jobs", success, [401, 404, 422, 503], {"parameters": parameters})


def output_operation(name: str) -> dict[str, Any]:
    parameters = [
        _parameter("path", "id", "The job's id."),
        _parameter("path", "name", "An output of the job's method, such as `labels.png`."),
    ]
    for route in ROUTES.values():
        if hasattr(route.method.result, "recut"):
            for field in RECUT:
                declared = _parameter("query", field, f"Cut a {route.name} again at this {field}.")
                parameters.append(declared | {"schema": fields_of(route)[field]})
    success = {200: _download(ROUTES.values())}
    refusals = [401, 404, 409, 413, 422, 503]
    return _operation(name, "jobs", success, refusals, {"parameters": parameters})


def probe_operation(name: str, media_type: str, refusals: list[int]) -> dict[str, Any]:
    success = {200: {"description": "Yes", "content": {media_type: {}}}}
    return _operation(name, "service", success, refusals, {})


def _operation(
    name: str, tag: str, successes: dict[int, Any], refusals: list[int], extra: Schema
) -> dict[str, Any]:
    """Return the keywords that declare a FastAPI route."""
    problems = {
        status: {"description": REFUSALS[status], "content": _content(PROBLEM_JSON, ProblemBody)}
        for status in refusals
    }
    # A key is optional as far as the document can tell: the server's settings decide.
    security: Schema = {"security": [{"key": []}, {}]} if 401 in refusals else {}
    return {
        "operation_id": name,
        "tags": [tag],
        "status_code": min(successes),
        "response_class": Response,
        "responses": successes | problems,
        "openapi_extra": extra | security,
    }


def _with_unit(schema: Schema) -> Schema:
    """Repeat the unit and default in the description, which is all that /docs shows."""
    notes = [f"Unit: {schema['x-unit']}."] if "x-unit" in schema else []
    if "default" in schema:
        default = schema["default"]
        words = ", ".join(map(str, default)) if isinstance(default, list) else str(default)
        notes.append(f"Default: {words.lower()}.")
    return schema | {"description": "\n\n".join([schema["description"], " ".join(notes)]).strip()}


def _download(routes: Iterable[Route], *other_types: str) -> Schema:
    outputs = [output for one in routes for output in outputs_at(one).values()]
    types = [*(output.media_type.partition(";")[0] for output in outputs), *other_types]
    content = {one: {} if one.endswith("json") else {"schema": FILE} for one in types}
    return {"description": "The output", "content": content} | _headers(DOWNLOAD_HEADERS)


def _job(description: str) -> Schema:
    return {"description": description, "content": _content("application/json", JobBody)}


def _content(media_type: str, model: type[BaseModel]) -> Schema:
    return {media_type: {"schema": {"$ref": f"#/components/schemas/{model.__name__}"}}}


def _headers(descriptions: dict[str, str]) -> Schema:
    text = {"schema": {"type": "string"}}
    return {"headers": {name: {"description": one} | text for name, one in descriptions.items()}}


def _parameter(place: Literal["path", "query", "header"], name: str, description: str) -> Schema:
    declared = {"in": place, "name": name, "description": description, "schema": {"type": "string"}}
    return declared | {"required": place == "path"}
