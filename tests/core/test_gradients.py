import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.color import rgb2lab

import core
from core.edges.blur import blur

WEIGHTS = {"sobel": [1, 2, 1], "scharr": [3, 10, 3], "prewitt": [1, 1, 1], "central": [0, 1, 0]}
FILTERS = [
    *((core.sobel, {"operator": name}) for name in WEIGHTS),
    (core.sobel, {"sigma": 1.5}),
    *((core.gaussian, {"sigma": sigma}) for sigma in (0.3, 0.6, 2)),
]
SHAPES = st.tuples(st.integers(1, 40), st.sampled_from([1, 2, 3, 31, 47, 48, 49, 63, 64, 65, 130]))
SCALES = {"u1": 255, "u2": 65_535, "f4": 1}


def noise(shape, dtype="f4"):
    return (np.random.default_rng(1).random(shape) * SCALES[dtype]).astype(dtype)


def by_scipy(plane, operator="sobel", sigma=0):
    plane, along = ndimage.gaussian_filter(plane, sigma), np.array(WEIGHTS[operator])
    across = np.outer(along / along.sum(), [-0.5, 0, 0.5])
    return ndimage.correlate(plane, across), ndimage.correlate(plane, across.T)


def assert_gradient(result, gx, gy, error):
    assert abs(result.gx - gx).max() <= error
    assert abs(result.gy - gy).max() <= error
    assert abs(result.magnitude - np.hypot(gx, gy)).max() <= 2 * error


@given(
    SHAPES, st.sampled_from([*SCALES]), st.sampled_from([*WEIGHTS]), st.floats(0, 6) | st.just(0)
)
def test_sobel_matches_scipy(shape, dtype, operator, sigma):
    image = noise(shape, dtype)
    expected = by_scipy(image / np.float64(SCALES[dtype]), operator, sigma)
    assert_gradient(core.sobel(image, operator=operator, sigma=sigma), *expected, 1e-6)


@pytest.mark.parametrize("operator", WEIGHTS)
def test_large_images_have_no_seams(operator):
    image = noise((900, 700), "u1")
    assert_gradient(core.sobel(image, operator=operator), *by_scipy(image / 255, operator), 1e-6)


@pytest.mark.parametrize("sigma", [0.9, 2, 3.3, 12, 50])
@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (9, 2), (300, 290)])
def test_gaussian_matches_scipy(shape, sigma):
    image = noise(shape)
    gx, gy = (ndimage.gaussian_filter(image.astype(float), sigma, one) for one in ((0, 1), (1, 0)))
    error = 2e-3 * np.hypot(gx, gy).max() + 1e-8  # SciPy does not rescale what it truncates
    assert_gradient(core.gaussian(image, sigma=sigma), gx, gy, error)


@given(SHAPES, st.floats(0, 20))
def test_blur_matches_scipy(shape, sigma):
    planes = noise((2, *shape))
    assert (
        abs(blur(planes, sigma) - ndimage.gaussian_filter(planes, sigma, axes=(1, 2))).max() < 2e-6
    )


def test_blur_under_a_mask_is_the_weighted_mean_of_valid_pixels():
    planes, valid = noise((1, 30, 50)), noise((50, 30)).T > 0.5
    expected = ndimage.gaussian_filter(planes[0] * valid, 2) / ndimage.gaussian_filter(
        1.0 * valid, 2
    )
    planes[0, ~valid] = np.nan
    assert abs(blur(planes, 2, valid)[0] - expected).max() < 2e-6


@pytest.mark.parametrize(("method", "parameters"), FILTERS)
@pytest.mark.parametrize(("dx", "dy"), [(2, 0), (0, 2), (-2, 0), (1, -2)])
def test_a_ramp_gives_its_slope(method, parameters, dx, dy):
    y, x = np.mgrid[-20:20, -20:20]
    result = method((128 + dx * x + dy * y).astype(np.uint8), full_scale=1, **parameters)
    inner = np.s_[10:-10, 10:-10]
    assert result.gx[inner] == pytest.approx(dx, abs=1e-4)
    assert result.gy[inner] == pytest.approx(dy, abs=1e-4)
    assert np.exp(1j * result.direction[inner]) == pytest.approx(
        (dx + 1j * dy) / np.hypot(dx, dy), abs=1e-4
    )


@pytest.mark.parametrize(("method", "parameters"), FILTERS)
def test_a_bar_has_equal_and_opposite_sides(method, parameters):
    bar = np.zeros((9, 40), np.uint8)
    bar[:, 15:25] = 255
    gx = method(bar, **parameters).gx
    assert gx[4, 14] > 0.1
    assert gx == pytest.approx(-gx[:, ::-1], abs=1e-6)


def test_direction_is_atan2():
    result = core.sobel(noise((200, 200), "u1") // 32)  # with many zeros and ties
    turn = np.exp(1j * (result.direction - np.arctan2(result.gy + 0.0, result.gx + 0.0)))
    assert abs(np.angle(turn)).max() < 1e-6


@pytest.mark.parametrize("channels", [2, 3, 5])
def test_in_colour_the_strongest_channel_gives_the_gradient(channels):
    image = noise((40, 70, channels), "u1")
    features = rgb2lab(image) / 100 if channels == 3 else image / 255
    gradients = np.array([by_scipy(plane) for plane in np.moveaxis(features, 2, 0)])
    sizes = np.hypot(gradients[:, 0], gradients[:, 1])
    gx, gy = np.take_along_axis(gradients, sizes.argmax(0)[None, None], 0)[0]
    clear = np.diff(np.sort(sizes, 0)[-2:], axis=0)[0] > 1e-3
    result = core.sobel(image, color="color")
    assert abs(result.gx - gx)[clear].max() < 1e-4
    assert abs(result.gy - gy)[clear].max() < 1e-4


@pytest.mark.parametrize(("method", "parameters"), FILTERS)
@pytest.mark.parametrize("value", [np.uint8(200), np.float32(0.7), np.float32([0.7, 0.2, 0.3])])
def test_the_border_of_the_data_has_no_gradient(method, parameters, value):
    mask = noise((30, 70)) > 0.3
    mask[5:25, 30:55] = False
    image = np.broadcast_to(value, (30, 70, value.size))
    magnitude = method(image, mask=mask, color="color", **parameters).magnitude
    assert not magnitude[mask].any()
    assert np.isnan(magnitude[~mask]).all()


def test_a_mask_changes_nothing_beyond_the_filter_s_reach():
    image, mask = noise((1200, 500)), np.ones((1200, 500), bool)
    mask[400:700, 100:200] = False
    far = ndimage.minimum_filter(mask, 17)
    masked, whole = core.gaussian(image, sigma=2, mask=mask), core.gaussian(image, sigma=2)
    assert abs(masked.gx - whole.gx)[far].max() < 1e-7
    assert np.nanmax(masked.magnitude) < 1.5 * whole.magnitude.max()


@pytest.mark.parametrize(("unit", "offset"), [(1e-12, 0), (1e12, 0), (1, 2**23)])
def test_floats_keep_their_precision_at_any_scale_and_offset(unit, offset):
    image = noise((40, 40), "u1").astype(float)
    gx = core.sobel(image * unit + offset, sigma=2).gx
    assert abs(gx / unit - by_scipy(image, sigma=2)[0]).max() < 1e-3
