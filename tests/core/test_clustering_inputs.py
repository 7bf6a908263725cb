"""What all four clustering methods promise, whatever they are given."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import core
from core.machine import available_cpus
from core.progress import listening
from core.source import Layout
from core.threads import use_threads
from tests.core.clustering_scenes import blocks, clouds

METHODS = pytest.mark.parametrize("name", ["threshold", "kmeans", "meanshift", "mixture"])
VARIANTS = {
    "threshold": [{}, {"k": 4}, {"color": "color"}, {"k": 1}],
    "kmeans": [{}, {"k": 4, "init": "random"}, {"spatial_weight": 0.5}, {"k": 1}],
    "meanshift": [{}, {"space": "range"}, {"kernel": "gaussian"}, {"max_nodes": 16}],
    "mixture": [{}, {"k": 4, "beta": 0}, {"k": 3, "max_nodes": 16}, {"k": 1}],
}


@st.composite
def images(draw):
    random = np.random.default_rng(draw(st.integers(0, 999)))
    shape = [draw(st.sampled_from(sizes)) for sizes in ([1, 2, 19], [1, 3, 33], [1, 2, 3, 64])]
    values = random.integers(0, draw(st.sampled_from([1, 2, 256])), shape)
    kinds = [np.uint8(1), np.uint16(16), np.float32(1e-12), np.float32(-1e10)]
    image = values.astype(np.uint8) * draw(st.sampled_from(kinds))
    image.flags.writeable = False
    return image[::-1], random.random(shape[:2]) >= draw(st.sampled_from([0, 0.3, 1]))


@METHODS
@given(images(), st.integers(0, 3))
def test_any_image_gives_a_result_that_can_be_repeated_and_restored(name, case, variant):
    (image, valid), method = case, getattr(core, name)
    result = method(image, mask=valid, **VARIANTS[name][variant])
    assert np.array_equal(result.labels > 0, valid)
    assert len(np.unique(result.labels[valid])) == result.labels.max()
    for layer in result.layers():
        assert np.isfinite(getattr(result, layer)[..., valid]).all()

    hidden = np.where(valid[..., None], image, image.dtype.type(77))
    again = method(hidden, mask=valid, **result.parameters.model_dump(exclude_none=True))
    assert np.array_equal(again.labels, result.labels)
    figures = json.loads(json.dumps(result.figures(), allow_nan=False))
    restored = method.result.restore(result.image, result.parameters, result.arrays(), figures)
    assert np.array_equal(restored.labels, result.labels)


@METHODS
@pytest.mark.parametrize("channels", [1, 3, 5])
def test_the_defaults_follow_the_range_of_the_data(name, channels):
    image, truth = blocks(2, channels, noise=0.02)
    whole = np.rint(image * 255).astype(np.uint8)
    for one in (whole, whole * np.uint16(16), image * 3000, image * 1e-9, image * 1e12):
        assert np.array_equal(getattr(core, name)(one).labels, truth)


@pytest.mark.parametrize("name", ["threshold", "kmeans", "mixture"])
@pytest.mark.parametrize("colour", [[200], [200, 30, 90]])
def test_two_colours_give_two_of_five_classes_and_a_warning(name, colour):
    image = np.zeros((30, 45, len(colour)), np.uint8)
    image[7:20, 9:40] = colour
    result = getattr(core, name)(image, k=5)
    assert np.array_equal(result.labels, 1 + image.any(axis=2))
    assert [one.code for one in result.warnings] == ["fewer_classes"]


@METHODS
def test_twenty_runs_on_one_and_four_threads_give_the_same_labels(name):
    image, runs = clouds((260, 520), 3), set()
    try:
        for threads in (1, 4):
            use_threads(threads)
            options = {"k": 3} if name == "mixture" else {}
            runs |= {getattr(core, name)(image, **options).labels.tobytes() for _ in range(10)}
    finally:
        use_threads(available_cpus())
    assert len(runs) == 1


@pytest.mark.parametrize(
    ("name", "options"), [("meanshift", {}), ("mixture", {}), ("mixture", {"beta": 0})]
)
def test_slow_methods_report_rising_progress(name, options):
    fractions = []
    with listening(lambda fraction, stage: fractions.append(fraction)):
        getattr(core, name)(clouds((60, 80), 3), **options)
    assert fractions == sorted(fractions)
    assert 0 == fractions[0] < 0.5 < fractions[-1] <= 1


@pytest.mark.parametrize(
    ("name", "options", "field"),
    [
        ("threshold", {"k": 2, "thresholds": [0.5]}, "k"),
        ("threshold", {"thresholds": [0.5, 0.2]}, "thresholds"),
        ("threshold", {"thresholds": [128]}, "thresholds"),
        ("threshold", {"thresholds": [-0.1]}, "thresholds"),
        ("kmeans", {"k": 256}, "k"),
        ("meanshift", {"range_bandwidth": 16}, "range_bandwidth"),
        ("meanshift", {"space": "range", "spatial_bandwidth": 8}, "space"),
        ("meanshift", {"space": "range", "max_nodes": 10**7}, "max_nodes"),
        ("meanshift", {"spatial_bandwidth": 900, "max_nodes": 10**7}, "spatial_bandwidth"),
        ("mixture", {"k": 32, "max_nodes": 10**8}, "max_nodes"),
    ],
)
def test_what_cannot_work_is_refused_from_the_header(name, options, field):
    layout, parameters = (
        Layout(10**4, 10**4, 12, np.dtype(np.uint8)),
        getattr(core, name).parameters,
    )
    parameters().check(layout)
    with pytest.raises(core.InputError) as refusal:
        parameters(**options).check(layout)
    assert field in refusal.value.fields
