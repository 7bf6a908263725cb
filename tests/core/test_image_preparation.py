import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2lab

from core.errors import InputError
from core.image import prepare
from core.parameters import Parameters
from core.source import Source

TYPES = ["u1", "u2", ">u2", "i1", "i2", "i4", "u4", "i8", "u8", "f2", "f4", ">f4", "f8"]


def prepared(array, mask=None, **parameters):
    return prepare(Source.of_array(array), Parameters(**parameters), mask)


def random_bytes(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize(("dtype", "scale"), [("u1", 1), ("u2", 257), ("f4", 1 / 255)])
def test_rgb_features_are_cielab(dtype, scale):
    rgb = random_bytes(60, 77, 3)
    rgb[:30] //= 12  # both sides of each curve's foot
    features = prepared(rgb.astype(dtype) * scale).features()
    assert abs(100 * features - np.moveaxis(rgb2lab(rgb), 2, 0)).max() < 0.01


def test_a_gray_among_colours_has_no_chroma_and_a_colour_is_the_same_everywhere():
    rgb = np.repeat(np.arange(256, dtype=np.uint8), 3 * 45).reshape(256, 45, 3)
    rgb[0] = 200, 30, 90
    features = prepared(rgb).features()
    assert not features[1:, 1:].any()
    assert (features == features[..., :1]).all()


def test_rgb_floats_outside_the_unit_range_are_scaled_into_it():
    rgb = random_bytes(9, 9, 3)
    rgb[0, 0] = 255, 0, 0
    assert prepared(rgb * 10.0).features() / 2550 == pytest.approx(
        prepared(rgb).features(), abs=1e-4
    )


@pytest.mark.parametrize("shape", [(1, 1), (7, 33), (800, 701)])
@pytest.mark.parametrize(("dtype", "error"), [("u1", 0.501), ("u2", 0.501), ("f4", 1e-4)])
def test_gray_is_luma_for_rgb_and_the_mean_otherwise(shape, dtype, error):
    pixels = random_bytes(*shape, 5).astype(dtype)
    luma = prepared(pixels[..., :3], color="gray").pixels[..., 0]
    mean = prepared(pixels, color="gray").pixels[..., 0]
    assert abs(luma - pixels[..., :3] @ [0.299, 0.587, 0.114]).max() < error
    assert abs(mean - pixels.mean(2, np.float64)).max() < error


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_rgb_is_gray_only_if_every_valid_pixel_is(dtype):
    rgb = random_bytes(20, 45, 1).repeat(3, 2).astype(dtype)
    assert np.array_equal(prepared(rgb).pixels, rgb[..., :1])
    rgb[-1, -1] = 1, 1, 2
    assert prepared(rgb).rgb
    assert not prepared(rgb, mask=rgb[..., 1] == rgb[..., 2]).rgb


@given(st.sampled_from(TYPES), st.permutations(range(6)), st.integers(1, 6), st.booleans())
def test_chosen_channels_keep_their_values_and_hidden_pixels_are_zero(dtype, order, count, flip):
    pixels = (random_bytes(5, 37, 6) // 2).astype(dtype)[:, :: -1 if flip else 1]
    pixels.flags.writeable = False
    mask = random_bytes(37, 5).T > 60
    image = prepared(pixels, mask, channel=order[:count])
    assert image.pixels.flags.c_contiguous
    assert np.array_equal(image.pixels, pixels[..., order[:count]] * mask[..., None])
    assert np.array_equal(image.valid, mask)


def test_mask_alpha_nan_and_infinity_all_mean_no_data():
    rgba, mask = np.ones((1, 7, 4)), np.array([[1, 1, 1, 0, np.nan, -2, 1]])
    rgba[0, 0, 3], rgba[0, 1, 1], rgba[0, 2, 2], rgba[0, 3, 0] = 0, np.nan, -np.inf, 1e300
    image = prepared(rgba, mask)
    assert image.valid.tolist() == [[False] * 5 + [True] * 2]
    assert not image.pixels[0, :5].any()


@pytest.mark.parametrize("contrast", ["none", "stretch", "equalize"])
def test_an_image_without_data_gets_a_warning(contrast):
    image = prepared(np.full((3, 3), np.nan), contrast=contrast)
    assert [one.code for one in image.warnings] == ["no_data"]
    assert not image.pixels.any()


def test_a_shape_that_is_only_in_alpha_gets_a_warning():
    logo = np.zeros((8, 8, 4), np.uint8)
    logo[2:6, 2:6, 3] = 255
    assert [one.code for one in prepared(logo).warnings] == ["only_alpha_varies"]
    logo[5, 5, 0] = 9
    assert not prepared(logo).warnings


@pytest.mark.parametrize("mask", [np.ones((4, 3)), np.ones((3, 4, 3)), 1, np.full((3, 4), "a")])
def test_an_unusable_mask_is_refused(mask):
    with pytest.raises(InputError, match="mask") as error:
        prepared(np.zeros((3, 4)), mask)
    assert error.value.fields == ("mask",)


STEPS = np.arange(12).reshape(3, 4)
BEYOND_FLOAT32 = {
    "huge": (STEPS * 1e25).astype(np.float32),
    "tiny": (STEPS * 1e-25).astype(np.float32),
    "huge float64": (STEPS - 5.5) * 3e307,
    "tiny float64": STEPS * 1e-300,
    "offset float64": STEPS + 1e12,
    "offset int32": (STEPS + 2**30).astype(np.int32),
    "offset int64": STEPS - 2**40,
}


@pytest.mark.parametrize("name", BEYOND_FLOAT32)
def test_values_beyond_float32_are_refused_with_a_remedy_that_works(name):
    with pytest.raises(InputError, match="contrast=stretch"):
        prepared(BEYOND_FLOAT32[name])
    stretched = prepared(BEYOND_FLOAT32[name], contrast="stretch")
    assert stretched.features()[0] == pytest.approx(STEPS / 11, abs=1e-6)


@pytest.mark.parametrize("unit", [1e-25, 1e25])
def test_the_advised_full_scale_works(unit):
    with pytest.raises(InputError, match="full_scale=") as error:
        prepared(STEPS * unit)
    advised = float(str(error.value).split("full_scale=")[1].split()[0])
    assert prepared(STEPS * unit, full_scale=advised).features()[0] == pytest.approx(STEPS / 11)


@pytest.mark.parametrize(
    "pixels", [STEPS + 2**23, STEPS * 1e-12, STEPS * 1e12, 0.1 + STEPS * 1e-17]
)
def test_values_that_float32_can_hold_are_kept(pixels):
    assert prepared(pixels).pixels[..., 0] == pytest.approx(pixels, rel=1e-7, abs=0)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_stretch_clips_a_thousandth_at_each_end_of_the_valid_values(dtype):
    pixels = (random_bytes(100, 100) % 21 + 50).astype(dtype)
    mask = np.indices(pixels.shape)[0] > 20
    pixels[~mask], pixels[50, :3] = 200, 255
    expected = np.clip((pixels - 50.0) / 20, 0, 1) * mask
    assert prepared(pixels, mask, contrast="stretch").features()[0] == pytest.approx(expected)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_stretch_keeps_a_speck_on_a_flat_ground_and_a_flat_image_flat(dtype):
    pixels = np.full((100, 100), 7, dtype)
    assert not prepared(pixels, contrast="stretch").pixels.any()
    pixels[3, 3] = 9
    assert np.array_equal(prepared(pixels, contrast="stretch").pixels[..., 0], pixels == 9)


@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_equalize_gives_each_value_its_rank(dtype):
    pixels = (np.random.default_rng(0).exponential(2000, (200, 200))).astype(dtype)
    ranks = np.searchsorted(np.sort(pixels, None), pixels, "right") / pixels.size
    assert abs(prepared(pixels, contrast="equalize").pixels[..., 0] - ranks).max() < 1e-3


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_rgb_shares_one_curve_and_other_channels_do_not(dtype):
    pixels = np.array([[[0, 10, 20], [40, 20, 30]]], dtype)
    assert prepared(pixels, contrast="stretch").pixels == pytest.approx(pixels / 40)
    apart = prepared(pixels, channel=[2, 1], contrast="stretch").pixels
    assert apart.tolist() == [[[0, 0], [1, 1]]]
