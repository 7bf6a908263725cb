"""Every output of every method, on ordinary and awkward images."""

import io
import json
import zipfile

import numpy as np
import pytest
import tifffile

import core
from app.files.outputs import outputs_of, zipped
from app.methods import ROUTES
from tests.files.rendering import picture, render

RANDOM = np.random.default_rng(0)
SCENE = np.where(np.indices((37, 53))[1] < 24, 40, 200) + RANDOM.integers(0, 9, (37, 53))
IMAGES = {
    "colour": (np.dstack([SCENE, SCENE // 2, 255 - SCENE]).astype(np.uint8), None),
    "masked channels": (SCENE[..., None] * RANDOM.normal(size=5), np.indices(SCENE.shape)[0] > 5),
    "one pixel": (np.array([[7]], np.uint16), None),
    "one row": (SCENE[:1].astype(np.uint16), None),
    "no data": (np.full((4, 5), np.nan), None),
}
OWN_SIZE = {"spectrum.png", "matrix.png", "eigenvectors.png", "posteriors.png"}
REDUCING = [name for name, route in ROUTES.items() if route.slow and name != "spectrum"]


@pytest.mark.parametrize("kind", IMAGES)
@pytest.mark.parametrize("method", ROUTES)
def test_every_output_opens_and_holds_the_result(method, kind):
    image, mask = IMAGES[kind]
    result = getattr(core, method)(image, mask=mask)
    outputs = outputs_of(type(result))
    assert {ROUTES[method].default_output, "image.png", "result.json"} <= set(outputs)
    for name, output in outputs.items():
        assert all(hasattr(result, layer) for layer in output.layers)
        stem, suffix = name.split(".")
        if suffix == "png":
            shown = picture(result, name)
            assert name in OWN_SIZE or shown.shape[:2] == image.shape[:2]
        elif suffix in ("npy", "tiff"):
            read = np.load if suffix == "npy" else tifffile.imread
            values, layer = read(io.BytesIO(render(result, name))), getattr(result, stem)
            assert values.dtype == {"edges": np.uint8, "labels": np.uint32}.get(stem, np.float32)
            if layer.size or suffix == "npy":
                assert np.array_equal(values, layer, equal_nan=True)
        elif suffix == "csv":
            assert render(result, name).count(b"\n") == 1 + result.region_count
        else:
            assert isinstance(json.loads(render(result, name)), dict)


@pytest.mark.parametrize("size", [(767, 641), (53, 37)])
@pytest.mark.parametrize("method", REDUCING)
def test_a_reduced_solution_comes_back_at_full_size(method, size):
    truth = np.indices(size)[1] > 0.43 * size[1]
    result = getattr(core, method)(truth * np.uint8(200), max_nodes=400)
    labels = picture(result, "labels.png")
    assert np.prod(result.solved_size) <= 400
    assert labels.shape == size
    assert np.unique(labels).tolist() == [*range(1, result.region_count + 1)]
    assert not set(labels[truth].tolist()) & set(labels[~truth].tolist())


@pytest.mark.parametrize("method", ROUTES)
def test_the_reported_parameters_give_the_same_result(method):
    image, solve = IMAGES["colour"][0], getattr(core, method)
    result = solve(image)
    report = json.loads(render(result, "result.json", page=2))
    assert list(report)[:4] == ["method", "version", "image", "parameters"]
    assert report["warnings"] == result.figures()["warnings"]
    assert report["parameters"].pop("page") == 2
    if "labels" in result.layers():
        assert report["region_count"] == result.labels.max()
    name = ROUTES[method].default_output
    assert render(solve(image, **report["parameters"]), name) == render(result, name)


def test_a_zip_holds_the_files():
    files = {"labels.png": b"\x89PNG", "result.json": b"{}"}
    with zipfile.ZipFile(io.BytesIO(zipped(files))) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files
