"""A method's fields as text: their schema, and their way to parameters."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel

from app.errors import Problem
from app.files.outputs import Output, outputs_of
from app.methods import Route
from core.parameters import Parameters, parameter

Schema = dict[str, Any]


class _FileOptions(BaseModel):
    page: int | None = parameter(
        None, "The page of a file that has several, counted from 0.", ge=0, le=1_000_000
    )


@dataclass(frozen=True)
class Options:
    parameters: Parameters
    outputs: tuple[str, ...]
    page: int | None


def outputs_at(route: Route) -> dict[str, Output]:
    result_type: type = route.method.result
    return outputs_of(result_type)


@cache
def fields_of(route: Route) -> dict[str, Schema]:
    """Return the JSON schema of each text field, the method's own first."""
    model = route.method.parameters
    declared = model.model_json_schema()["properties"]
    # A field belongs to the most basic class that has it, and the most basic come last.
    order = [name for base in reversed(model.__mro__) for name in _own_fields(base)[::-1]]
    names = sorted(declared, key=order.index, reverse=True)
    output = {
        "type": "array",
        "items": {"type": "string", "enum": list(outputs_at(route))},
        "default": [route.default_output],
        "description": "The file to return. Several come as one ZIP.",
    }
    page = _FileOptions.model_json_schema()["properties"]["page"]
    return {name: _flat(declared[name]) for name in names} | {"page": _flat(page), "output": output}


def parse_options(route: Route, fields: Mapping[str, Sequence[str]]) -> Options:
    """Validate a form's fields. A list is a repeated field, and an empty field is one left out."""
    schemas = fields_of(route)
    refuse_unknown(fields, schemas, f"a parameter of {route.name}")
    given = single_values(fields, lists=[n for n in fields if schemas[n]["type"] == "array"])
    outputs = tuple(dict.fromkeys(given.pop("output", [route.default_output])))
    choices = schemas["output"]["items"]["enum"]
    for name in outputs:
        if name not in choices:
            detail = f"{route.name} has no output {name!r:.60}. Choose from {', '.join(choices)}."
            raise Problem(422, "invalid_parameter", detail, "output")
    page = _FileOptions(page=given.pop("page")).page if "page" in given else None
    return Options(route.method.parameters(**given), outputs, page)


def single_values(
    fields: Mapping[str, Sequence[str]], lists: Collection[str] = ()
) -> dict[str, Any]:
    """Drop empty values, and unwrap each field that is not one of `lists`."""
    given: dict[str, Any] = {}
    for name, sent in fields.items():
        values = [value.strip() for value in sent if value.strip()]
        if len(values) > 1 and name not in lists:
            detail = f"`{name}` takes one value, but was sent {len(values)} times."
            raise Problem(422, "invalid_parameter", detail, name)
        if values:
            given[name] = values if name in lists else values[0]
    return given


def refuse_unknown(names: Collection[str], known: Collection[str], what: str) -> None:
    errors = []
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name[:60], known, n=1)
            advice = f"Did you mean `{close[0]}`?" if close else "Leave it out."
            errors.append({"field": name[:60], "detail": f"`{name:.60}` is not {what}. {advice}"})
    if errors:
        detail = " ".join(error["detail"] for error in errors)
        raise Problem(422, "unknown_parameter", detail, errors=errors)


def _own_fields(base: type) -> list[str]:
    return list(vars(base).get("__annotations__", ()))


def _flat(declared: Schema) -> Schema:
    """Drop the null from an optional field's schema: a form leaves the field out instead."""
    schema = {**declared.get("anyOf", [{}])[0], **declared}
    if schema["type"] == "array":
        # Pydantic words a validated tuple's length as it would a string's.
        lengths = {"minLength": "minItems", "maxLength": "maxItems"}
        schema = {lengths.get(key, key): value for key, value in schema.items()}
    return {k: v for k, v in schema.items() if k not in ("anyOf", "title") and v is not None}
