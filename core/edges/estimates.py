"""Choosing the blur and the thresholds from the image. Every rule is free of its scale and type.

The constants for photographs were tuned on the BSDS500 training images.
"""

import math

from core.cues.noise import Survey, survey
from core.image import Image

HIGH_OVER_LOW = 2.0
SHARES = 0.1, 0.25, 0.5, 0.9, 0.99  # the quantiles of the gradient that the thresholds come from

SMALLEST_ESTIMATE, LARGEST_ESTIMATE = 1.0, 6.0
PHOTO_SIGMA, PHOTO_PIXELS = 2.3, 481 * 321
ROUGHEST_DRAWING = 0.4  # share of its neighbourhoods
CORRELATED = 2.5  # the most by which real noise is taken to outlast white noise under a blur


def sample_size(image: Image) -> int:
    """Say how many pixels to look at: a share too small to slow a call, within limits."""
    return min(max(image.shape[0] * image.shape[1] // 256, 512), 4096)


def glance(image: Image) -> Survey:
    return survey(image, sample_size(image))


def estimate_sigma(image: Image, seen: Survey) -> float:
    """Blur a drawing little, a photograph by its size, and more if noise would hide its edges."""
    if max(seen.rough) <= ROUGHEST_DRAWING:
        return SMALLEST_ESTIMATE
    height, width = image.shape
    for_size = PHOTO_SIGMA * (height * width / PHOTO_PIXELS) ** (1 / 6)
    for_noise = min(map(_sigma_against_noise, seen.noise, seen.deviation, seen.extreme))
    sigma = max(for_size, min(for_noise, min(height, width) / 12))
    return round(min(max(sigma, SMALLEST_ESTIMATE), LARGEST_ESTIMATE), 1)


def _sigma_against_noise(noise: float, deviation: float, extreme: float) -> float:
    """A step of height h stands 2 h σ / noise deviations above the noise. This asks for ten."""
    left = noise / 3  # in a mean of nine pixels
    step = max(2.5 * math.sqrt(max(deviation**2 - left**2, 0)), extreme - 4 * left)
    return 5 * noise / step if step > 0 else math.inf


def estimate_high(
    quantiles: list[float], peak: float, noise: float, pixels: int
) -> float:
    """Return the high threshold, from the gradient magnitude at `SHARES` and its largest ridge.

    `noise` is the standard deviation that white noise alone would give gx.
    """
    lowest, lower, median, upper, highest = quantiles
    top = min(peak, 4 * highest) if lower else peak  # a hot pixel is no measure
    ground = max(median, upper / 20)  # most of a drawing is flat
    above_texture = 1.4 * top**0.4 * ground**0.6
    if 0 < median < 10 * noise:
        # A ground that is little more than noise, as under a microscope, has no texture to reject.
        above_texture *= max(median / (10 * noise), 0.5)
    # A pattern that fills the image is its subject, unless it is one even slope.
    above_texture = min(max(above_texture, top / 40), max(0.6 * top, 2 * lower))
    # Noise that is not white leaves more after the blur. Its magnitudes follow Rayleigh's law.
    noise = min(max(noise, lowest / 0.459), CORRELATED * noise)
    return max(above_texture, noise * (math.sqrt(2 * math.log(pixels)) + 0.5))
