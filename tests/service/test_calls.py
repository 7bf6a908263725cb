import io
import json
import zipfile

import numpy as np
import pytest

import core
from app.forms import outputs_at
from app.methods import ROUTES
from tests.calls import IMAGE, blocks, decoded, encoded, ended, fields_named, post, problem, submit

CANNY = "/v1/edges/canny"
every_route = pytest.mark.parametrize("route", ROUTES.values(), ids=list(ROUTES))


def unzipped(response):
    assert response.status_code == 200, response.text
    assert response.headers["content-type"] == "application/zip"
    with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@every_route
def test_an_image_alone_gives_the_default_output(client, route):
    response = post(client, f"/v1/{route.path}")
    assert f'filename="{route.default_output}"' in response.headers["content-disposition"]
    stages = {timing.split(";")[0] for timing in response.headers["server-timing"].split(", ")}
    assert stages >= {"decode", "compute", "encode"}
    if route.default_output.endswith(".png"):
        assert decoded(response).shape[:2] == (48, 64)
    else:
        assert response.json()["spectra"][0]["converged"]


@every_route
def test_a_call_a_job_and_python_give_the_same_layers(client, route):
    result = route.method(blocks())
    names = list(outputs_at(route))
    files = unzipped(post(client, f"/v1/{route.path}", output=names))
    job = ended(client, submit(client, f"/v1/{route.path}"))
    assert list(files) == list(job["outputs"]) == names
    for name in names:
        assert client.get(job["outputs"][name]).content == files[name], name
    for layer in result.layers():
        served = np.load(io.BytesIO(files[f"{layer}.npy"]))
        np.testing.assert_array_equal(served, getattr(result, layer))


@every_route
def test_reported_parameters_give_the_same_result_again(client, route):
    outputs = ["result.json", route.default_output]
    first = unzipped(post(client, f"/v1/{route.path}", output=outputs))
    parameters = json.loads(first["result.json"])["parameters"]
    again = unzipped(post(client, f"/v1/{route.path}", output=outputs, **parameters))
    assert again[route.default_output] == first[route.default_output]
    assert json.loads(again["result.json"])["parameters"] == parameters


@pytest.mark.parametrize("path", ["/v1/segments/kmeans", "/v1/segments/meanshift"])
def test_a_mask_leaves_label_zero(client, path):
    mask = np.zeros((48, 64), np.uint8)
    mask[:, 20:] = 255
    labels = decoded(post(client, path, mask=encoded(mask), output="labels.png"))
    np.testing.assert_array_equal(labels > 0, mask > 0)


def test_a_hierarchy_job_is_cut_again(client):
    url = ended(client, submit(client, "/v1/segments/hierarchy"))["outputs"]["labels.png"]
    for k in (2, 3):
        expected = core.hierarchy(blocks(), k=k).labels
        np.testing.assert_array_equal(decoded(client.get(url, params={"k": k})), expected)
    assert decoded(client.get(url, params={"level": 1})).max() == 1
    for bad in ({"k": 0}, {"level": "fine"}, {"level": 0.5, "k": 2}, {"sigma": 1}):
        assert set(fields_named(problem(client.get(url, params=bad), 422))) == set(bad)


def test_warnings_are_named_in_a_header(client):
    halves = encoded(np.repeat(np.uint8([[0, 200]]), 8, axis=1))
    response = post(client, "/v1/segments/kmeans", halves, k=5, output="result.json")
    assert response.headers["edgecut-warning"] == response.json()["warnings"][0]["code"]
    assert "edgecut-warning" not in post(client, CANNY).headers


def test_an_empty_field_is_one_left_out(client):
    blank = post(client, CANNY, mask=("", b""), sigma="", low=" ", output="", channel="", page="")
    assert blank.content == post(client, CANNY).content


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"sigm": 2}, ["sigm"]),
        ({"sigma": "wide"}, ["sigma"]),
        ({"sigma": "1,5"}, ["sigma"]),
        ({"sigma": "nan", "low": -1}, ["sigma", "low"]),
        ({"sigma": [1, 2]}, ["sigma"]),
        ({"low": 0.3, "high": 0.1}, ["low", "high"]),
        ({"high": 100}, ["high"]),
        ({"channel": 3}, ["channel"]),
        ({"page": 1}, ["page"]),
        ({"page": "first"}, ["page"]),
        ({"output": "labels.png"}, ["output"]),
        ({"mask": encoded(np.ones((5, 5), np.uint8))}, ["mask"]),
        ({"mask": b""}, ["mask"]),
        ({"image": b""}, ["image"]),
        ({"image": IMAGE[:-200]}, ["image"]),
    ],
)
def test_bad_input_is_refused_by_name(client, fields, named):
    assert sorted(fields_named(problem(post(client, CANNY, **fields), 422))) == sorted(named)


def test_damage_that_only_the_worker_sees_is_still_the_clients_error(client):
    jpeg = encoded(blocks(height=200, width=200), "JPEG")
    problem(post(client, image=jpeg[: len(jpeg) // 2]), 422, "damaged_image")


def test_a_file_that_is_no_image_is_told_the_formats(client):
    assert "JPEG" in problem(post(client, CANNY, b"%PDF-1.7\n"), 415)["detail"]


@pytest.mark.parametrize(
    "request_parts",
    [
        {},
        {"json": {"image": "cat.jpg"}},
        {"content": IMAGE, "headers": {"content-type": "image/png"}},
        {"files": {"sigma": (None, "2")}},
        {"files": {"image": (None, "cat.jpg")}},
        {"files": [("image", IMAGE), ("image", IMAGE)]},
        {"files": {"file": IMAGE}},
    ],
)
def test_a_misplaced_image_is_explained(client, request_parts):
    assert "`image`" in problem(client.post(CANNY, **request_parts), 422)["detail"]


def test_a_broken_form_is_refused(client):
    whole = client.build_request("POST", CANNY, files={"image": IMAGE})
    headers = {"content-type": whole.headers["content-type"]}
    for body in (whole.read()[:-60], b"no boundary here"):
        problem(client.post(CANNY, content=body, headers=headers), 422, "invalid_form")


def test_parameters_in_the_query_are_refused(client):
    assert fields_named(problem(post(client, f"{CANNY}?sigma=2"), 422)) == ["sigma"]


def test_unknown_routes_are_problems(client):
    problem(client.get("/v1/edges/prewitt"), 404)
    wrong_verb = client.get(CANNY)
    problem(wrong_verb, 405)
    assert wrong_verb.headers["allow"] == "POST"
