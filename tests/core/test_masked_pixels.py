import numpy as np
import pytest
from scipy import ndimage

from core.channels import pick
from core.clustering.histogram import histogram
from core.edges.holes import filled
from core.masks import blanked


def scene(shape, dtype, kind):
    chance = np.random.default_rng(0)
    y, x = np.indices(shape[:2])
    valid = {
        "speckle": chance.random(shape[:2]) > 0.5,
        "sparse": chance.random(shape[:2]) > 0.999,
        "disc": np.hypot(2 * y / shape[0] - 1, 2 * x / shape[1] - 1) < 0.7,
    }[kind]
    return (255 * chance.random(shape)).astype(dtype), valid


KINDS = pytest.mark.parametrize("kind", ["speckle", "sparse", "disc"])
SHAPES = pytest.mark.parametrize("shape", [(1, 70, 1), (70, 1, 2), (45, 131, 3), (700, 401, 1)])


@KINDS
@SHAPES
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_blanking_touches_only_pixels_without_data(shape, dtype, kind):
    pixels, valid = scene(shape, dtype, kind)
    assert np.array_equal(blanked(pixels, valid, 7), np.where(valid[..., None], pixels, 7))


@KINDS
@SHAPES
@pytest.mark.parametrize(("dtype", "reach"), [("u1", 2), ("u2", 40), ("f4", 9)])
def test_a_hole_takes_the_weighted_mean_of_the_data_near_it(shape, dtype, reach, kind):
    pixels, valid = scene(shape, dtype, kind)
    known = valid[..., None]
    total, weight = (
        ndimage.gaussian_filter(one.astype(float), reach / 4, mode="constant", axes=(0, 1))
        for one in (pixels * known, known)
    )
    expected = np.where(known, pixels, total / np.maximum(weight, 1e-300))
    error = abs(filled(pixels * known, valid, reach) - expected)
    assert error.max() < (0.001 if dtype == "f4" else 0.501)


@KINDS
def test_a_histogram_counts_black_pixels_but_not_hidden_ones(kind):
    plane, valid = scene((300, 200), "u1", kind)
    plane = plane // 64 * valid
    assert histogram(plane, valid).counts.tolist() == np.bincount(plane[valid]).tolist()


@pytest.mark.parametrize("chosen", [[0, 1, 2], [2, 1, 0], [3], [1], [0, 3]])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_channels_are_picked_from_four(dtype, chosen):
    pixels, _ = scene((5, 131, 4), dtype, "disc")
    assert np.array_equal(pick(pixels, chosen), pixels[..., chosen])
