import subprocess
import sys
from pathlib import Path

import pytest

from app.methods import ROUTES
from tests.calls import IMAGE
from tests.servers import Server

# Some requests that fit the schema conflict with the image, and an empty field is one left out,
# so whether a request is accepted is not for the schema to say.
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance,unsupported_method"
)
# Random bytes are never an image, so they would leave the methods untried.
HOOKS = """
import pathlib
import schemathesis

@schemathesis.hook
def before_call(context, case, kwargs):
    if isinstance(case.body, dict) and "image" in case.body:
        case.body["image"] = pathlib.Path("image.png").read_bytes()
        for name in ("mask", "page", "channel"):
            case.body.pop(name, None)
"""


@pytest.fixture(scope="module")
def document(client):
    return client.get("/openapi.json").json()


def test_operations_have_their_fixed_names(document):
    names = {one["operationId"] for path in document["paths"].values() for one in path.values()}
    jobs = {"get_job", "get_output", "cancel_job", "delete_job"}
    assert names == {*ROUTES, *jobs, "healthz", "readyz", "metrics"}


@pytest.mark.parametrize("route", ROUTES.values(), ids=list(ROUTES))
def test_every_parameter_is_described_and_bounded(document, route):
    body = document["paths"][f"/v1/{route.path}"]["post"]["requestBody"]
    form = body["content"]["multipart/form-data"]["schema"]
    assert form["required"] == ["image"]
    own = route.method.parameters.model_fields
    assert set(form["properties"]) == {*own, "image", "mask", "page", "output"}
    for name, schema in form["properties"].items():
        assert schema["description"], name
        value = schema.get("items", schema)
        if value["type"] in ("number", "integer"):
            assert {"minimum", "exclusiveMinimum"} & set(value), name
            assert {"maximum", "exclusiveMaximum"} & set(value), name
            assert schema is value or "maxItems" in schema, name


def test_generated_requests_get_documented_answers(tmp_path):
    (tmp_path / "image.png").write_bytes(IMAGE)
    (tmp_path / "hooks.py").write_text(HOOKS)
    with Server(tmp_path, job_timeout=5) as server:
        run = subprocess.run(
            [
                Path(sys.executable).with_name("schemathesis"),
                *("run", f"{server.url}/openapi.json", "--checks", CHECKS),
                *("--seed", "1", "--max-examples", "25", "--phases", "fuzzing"),
                *("--request-timeout", "60", "--suppress-health-check", "all"),
            ],
            cwd=tmp_path,
            env=server.environment | {"SCHEMATHESIS_HOOKS": "hooks.py"},
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, run.stdout[-6000:] + run.stderr[-2000:]
        solved = {one["path"] for one in server.events("request") if one["status"] == 200}
        assert len({f"/v1/{route.path}" for route in ROUTES.values()} & solved) > len(ROUTES) / 2
