"""What holds for all methods, on images of any size, type, channels and mask."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.files.outputs import Subject
from app.forms import outputs_at
from app.methods import ROUTES
from core.machine import available_cpus
from core.samples import SAMPLES
from core.threads import use_threads

every_route = pytest.mark.parametrize("route", ROUTES.values(), ids=list(ROUTES))
PLOTTED = ("spectrum.png", "eigenvectors.png", "posteriors.png")  # slow, and drawn from few values
RANGES = {"u1": 255, "u2": 65_535, ">u2": 4095, "i2": 999, "i4": 10**6, "f4": 1, "f8": 3000, "?": 1}


@st.composite
def scenes(draw):
    """An image and its mask."""
    shape = draw(st.sampled_from([1, 2, 3, 9, 33])), draw(st.sampled_from([1, 2, 5, 17, 70]))
    channels, dtype = draw(st.sampled_from([1, 2, 3, 5])), draw(st.sampled_from(list(RANGES)))
    chance = np.random.default_rng(draw(st.integers(0, 99)))
    colours = chance.random((draw(st.sampled_from([1, 2, 4])), channels))
    y, x = np.indices(shape)
    values = colours[(y // 7 + x // 11) % len(colours)]
    values += draw(st.sampled_from([0, 0.02, 0.5])) * chance.standard_normal(values.shape)
    values = values.clip(0, 1) * RANGES[dtype]
    image = (values if dtype[0] == "f" else values.round()).astype(dtype)
    share = draw(st.sampled_from([None, None, 0, 0.1, 0.8]))
    return image, None if share is None else chance.random(shape) < share


def layers_of(result):
    return {name: getattr(result, name) for name in result.layers()}


def assert_same(first, second):
    for name, values in layers_of(first).items():
        np.testing.assert_array_equal(getattr(second, name), values, err_msg=name)


@every_route
@given(scenes())
def test_layers_fit_the_image_and_respect_the_mask(route, scene):
    image, mask = scene
    valid = np.ones(image.shape[:2], bool) if mask is None else mask
    result = route.method(image, mask=mask)
    layers = layers_of(result)
    layers.pop("matrix", None)
    for name, values in layers.items():
        assert values.shape[-2:] == image.shape[:2], name
        if values.dtype == np.float32:
            assert np.isfinite(values[..., valid]).all(), name
            assert np.isnan(values[..., ~valid]).all(), name
        else:
            assert not values[~valid].any(), name
    if "labels" in layers:
        present = np.unique(result.labels[valid])
        assert list(present) == list(range(1, result.region_count + 1))

    hidden = np.where(valid[..., None], image, image[::-1, ::-1])
    assert_same(result, route.method(hidden, mask=mask))


@every_route
@given(scenes())
def test_parameters_and_solutions_give_the_result_again(route, scene):
    image, mask = scene
    result = route.method(image, mask=mask)
    used = json.loads(result.parameters.model_dump_json(exclude_none=True))
    assert_same(result, route.method(image, mask=mask, **used))
    figures = json.loads(json.dumps(result.figures(), allow_nan=False))
    assert_same(result, result.restore(result.image, result.parameters, result.arrays(), figures))


@every_route
@settings(max_examples=12)
@given(scenes())
def test_every_output_renders(route, scene):
    image, mask = scene
    subject = Subject(route.name, route.method(image, mask=mask), {}, "scene.png")
    for name, output in outputs_at(route).items():
        if name not in PLOTTED or image.size < 20:
            content = output.render(subject)
            if name.endswith("json"):
                json.dumps(json.loads(content), allow_nan=False)
            assert content.startswith(b"\x89PNG") == name.endswith(".png")


@every_route
def test_the_number_of_threads_changes_nothing(route):
    image = np.ascontiguousarray(SAMPLES["still_life"]()[::2, ::2])
    image.flags.writeable = False
    results = []
    try:
        for threads in (1, 4):
            use_threads(threads)
            results.append(route.method(image))
            layers_of(results[-1])
    finally:
        use_threads(available_cpus())
    assert_same(*results)
