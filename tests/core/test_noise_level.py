import numpy as np
import pytest

from core.cues.noise import noise_level, noise_level_of, spread_over
from core.image import prepare
from core.parameters import Parameters
from core.source import Source


def level(array, mask=None):
    return noise_level(prepare(Source.of_array(array), Parameters(), mask))


def scene(deviation):
    y, x = np.mgrid[:200, :300]
    clean = 0.001 * x + 0.4 * (np.hypot(x - 150, y - 100) < 60) + 0.2
    return clean + np.random.default_rng(0).normal(0, deviation, clean.shape)


@pytest.mark.parametrize("deviation", [0.002, 0.05])
def test_noise_is_measured_in_spite_of_edges_and_shading(deviation):
    image = scene(deviation)
    assert level(image) == pytest.approx(deviation, rel=0.08)
    assert level((image * 65_535).clip(0, 65_535).astype(np.uint16)) == pytest.approx(
        deviation, rel=0.08
    )
    assert noise_level_of(np.float32([image, 3 * image])) == pytest.approx(
        5**0.5 * deviation, rel=0.08
    )


def test_only_valid_pixels_count():
    image, mask = scene(0.02), np.zeros((200, 300), bool)
    mask[:40, :50] = True
    image[~mask] = 0.5
    assert level(image, mask) == pytest.approx(0.02, rel=0.1)


@pytest.mark.parametrize("image", [np.full((9, 9), 0.3), scene(1)[:2], scene(1)[:1, :1]])
def test_a_flat_or_thin_image_has_no_noise(image):
    assert level(image) == 0


@pytest.mark.parametrize("share", [0.001, 0.05, 0.5, 1])
def test_a_sample_is_of_wanted_pixels_and_about_the_size_asked_for(share):
    wanted = np.random.default_rng(0).random((300, 400)) < share
    chosen = spread_over(wanted, 500)
    assert wanted.flat[chosen].all()
    assert len(set(chosen)) == pytest.approx(min(500, wanted.sum()), rel=0.25)
