import json
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import ndimage
from skimage.measure import label as connected_parts

import core
from benchmarks import classic, scenes
from benchmarks.bsds import Score, samples
from core.regions.hierarchy import FEWEST_ENLARGED
from core.samples import SAMPLES
from core.threads import available_cpus, use_threads


@pytest.fixture(scope="module")
def scene():
    return SAMPLES["still_life"]()[::3, ::3]


@pytest.fixture(scope="module", params=[250_000, 9000], ids=["whole", "reduced"])
def solved(request, scene):
    return core.hierarchy(scene, max_nodes=request.param)


def codes(result):
    return [warning.code for warning in result.warnings]


def assert_connected_in_order(labels):
    np.testing.assert_array_equal(connected_parts(labels, connectivity=1), labels)


@pytest.mark.parametrize("k", [1, 2, 7, 60, 300])
def test_k_gives_exactly_k_connected_regions(solved, k):
    result = solved.recut(k=k)
    assert result.labels.max() == result.region_count == k
    assert_connected_in_order(result.labels)
    assert not result.warnings


def test_levels_are_nested_from_the_finest_to_one_region(solved):
    cuts = [solved.recut(level).labels for level in (0, 0.1, 0.3, 0.5, 0.8, 1)]
    for fine, coarse in pairwise(cuts):
        assert len(np.unique([fine.ravel(), coarse.ravel()], axis=1).T) == fine.max()
    assert cuts[0].max() == solved.finest_count > cuts[3].max() > cuts[-1].max() == 1


def test_contours_are_the_level_at_which_borders_vanish(solved):
    heights = np.unique(solved.contours)
    for level in (0, 0.2, 0.5, float(heights[-3]), float(heights[-1])):
        labels = np.pad(solved.recut(level).labels, (0, 1), "edge")
        here = labels[:-1, :-1]
        borders = (here != labels[1:, :-1]) | (here != labels[:-1, 1:])
        np.testing.assert_array_equal(solved.contours > level, borders)


@pytest.mark.parametrize("cut", [{"k": 5}, {"level": 0.2}, {}])
def test_a_stored_result_is_cut_as_a_new_solve_would_be(scene, solved, cut):
    figures = json.loads(json.dumps(solved.figures(), allow_nan=False))
    stored = type(solved).restore(solved.image, solved.parameters, solved.arrays(), figures)
    again = stored.recut(k=3).recut(**cut)
    fresh = core.hierarchy(scene, **again.parameters.model_dump(exclude_none=True))
    np.testing.assert_array_equal(again.labels, fresh.labels)
    assert again.parameters == fresh.parameters


def test_cutting_again_validates_like_the_method(scene, solved):
    for cut in (solved.recut, lambda **given: core.hierarchy(scene, **given)):
        with pytest.raises(core.InputError, match="not both"):
            cut(level=0.5, k=3)
        for bad in ({"level": 1.5}, {"level": np.nan}, {"k": 0}):
            with pytest.raises(ValidationError):
                cut(**bad)


def test_a_reduced_solve_allows_a_large_k():
    noise = np.random.default_rng(0).random((300, 300))
    labels = core.hierarchy(noise, k=3000, max_nodes=40_000).labels
    assert labels.max() == 3000
    assert_connected_in_order(labels)


def test_a_reduced_solve_keeps_thousands_of_clear_regions():
    colors = np.random.default_rng(0).integers(0, 256, (55, 55, 3), np.uint8)
    tiles = colors.repeat(16, axis=0).repeat(16, axis=1)
    assert core.hierarchy(tiles).finest_count > 1.1 * FEWEST_ENLARGED


@pytest.mark.parametrize("max_nodes", [250_000, 20_000])
def test_flat_shapes_are_found_with_no_parameters(max_nodes):
    truth = np.kron(classic.three_shapes()[1], np.ones((8, 9), int))
    result = core.hierarchy(truth > 0, max_nodes=max_nodes)
    assert result.region_count == 4
    assert scenes.accuracy(result.labels, truth) > 0.999


@pytest.mark.parametrize("variance", [0, 0.01, 0.1])
@pytest.mark.parametrize("draw", [classic.three_regions, classic.three_shapes])
def test_tiny_noisy_images(draw, variance):
    assert classic.median_accuracy(core.hierarchy, *draw(), variance) > 0.95


def test_textures_of_equal_brightness_are_told_apart():
    mosaics = [scenes.mosaic(seed) for seed in range(1000, 1008)]
    scores = [
        scenes.accuracy(core.hierarchy(image, k=int(truth.max())).labels, truth)
        for image, truth in mosaics
    ]
    assert np.mean(scores) > 0.96


def test_drawn_lines_part_regions():
    drawing = np.zeros((200, 300))
    drawing[59:62] = drawing[:, 149:152] = 1
    assert core.hierarchy(drawing).region_count == 5


def test_images_without_borders_are_one_region():
    random = np.random.default_rng(0)
    hot = np.zeros((90, 90))
    hot[30, 40] = 1
    ramp = np.tile(np.linspace(0, 1, 150), (100, 1))
    for image in (np.full((70, 80), 7), ramp, hot, random.random((120, 100, 3))):
        assert core.hierarchy(image).region_count == 1


def test_units_and_contrast_do_not_matter():
    image, _ = scenes.mosaic(1001)
    expected = core.hierarchy(image).labels
    for other in (image.astype(np.uint16) * 16, image * 1e9, image * 1e-9, image / 2550 + 0.5):
        assert scenes.accuracy(core.hierarchy(other).labels, expected) > 0.99


def test_too_large_a_k_gives_the_true_count_and_a_warning():
    result = core.hierarchy(np.zeros((8, 8)), k=6)
    assert (result.region_count, codes(result)) == (1, ["fewer_regions"])
    assert codes(result.recut(k=1)) == []


@pytest.mark.parametrize("max_nodes", [250_000, 4000])
def test_parts_that_a_mask_separates_never_merge(scene, max_nodes):
    mask = np.ones(scene.shape[:2], bool)
    mask[:, 101] = mask[50] = False
    result = core.hierarchy(scene, mask=mask, k=2, max_nodes=max_nodes)
    assert codes(result) == ["more_regions"]
    np.testing.assert_array_equal(result.labels, ndimage.label(mask)[0])
    np.testing.assert_array_equal(np.isnan(result.contours), ~mask)
    assert result.recut(k=9).region_count == 9


def test_hidden_pixels_change_nothing(scene):
    mask = np.hypot(*np.ogrid[-100:114, -150:170]) > 40
    results = [
        core.hierarchy(np.where(mask[..., None], scene, np.uint8(hidden)), mask=mask)
        for hidden in (0, 255)
    ]
    np.testing.assert_array_equal(*(result.contours for result in results))
    assert core.hierarchy(np.full(mask.shape, 200), mask=mask).region_count == 1


def test_the_number_of_threads_changes_nothing(scene):
    contours = []
    try:
        for count in (1, 4):
            use_threads(count)
            contours.append(core.hierarchy(scene).contours)
    finally:
        use_threads(available_cpus())
    np.testing.assert_array_equal(*contours)


@given(
    shape=st.tuples(st.integers(1, 40), st.integers(1, 40), st.sampled_from([1, 2, 3, 64])),
    hidden=st.sampled_from([0, 0.3, 1]),
    max_nodes=st.sampled_from([16, 300, 250_000]),
    k=st.integers(1, 30),
)
def test_any_image_gives_connected_regions(shape, hidden, max_nodes, k):
    random = np.random.default_rng(k)
    mask = random.random(shape[:2]) >= hidden
    result = core.hierarchy(random.random(shape), mask=mask, k=k, max_nodes=max_nodes)
    np.testing.assert_array_equal(result.labels > 0, mask)
    assert_connected_in_order(result.labels)
    assert (result.region_count == k) != bool(result.warnings)
    assert ((result.contours[mask] >= 0) & (result.contours[mask] <= 1)).all()


@pytest.mark.parametrize(
    ("shape", "max_nodes"), [((300, 300), 10**6), ((200, 200, 64), 10**6), ((900, 900, 3), 10**4)]
)
def test_the_memory_estimate_holds_for_noise(shape, max_nodes):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    core.hierarchy(noise[:99, :99], max_nodes=5000).contours  # noqa: B018  (compiles)
    tracemalloc.start()
    try:
        result = core.hierarchy(noise, max_nodes=max_nodes)
        assert result.contours.shape == shape[:2]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < result.parameters.memory(result.image.source.layout) < 4 * peak


def test_quality_on_photographs(data_folder):
    photos = samples("val", 12)
    total = sum((one.score_labels(core.hierarchy(one.image).labels) for one in photos), Score())
    assert total.f > 0.68
    assert total.covering > 0.56


def test_a_large_image_of_which_little_has_data():
    mask = np.zeros((1200, 1200), bool)
    mask[100:380, 100:380] = True
    image = np.tile(np.arange(1200) >= 240, (1200, 1))
    labels = core.hierarchy(image, mask=mask, max_nodes=40_000).labels
    np.testing.assert_array_equal(labels, mask * (1 + image))
