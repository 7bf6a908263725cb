"""Choosing the blur and the thresholds from the image. Every rule is free of its scale and type.

The constants for photographs were tuned on the BSDS500 training images.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from core.cues.noise import Survey, survey
from core.edges.field import LARGEST_ESTIMATE, Field
from core.edges.taps import quick_taps
from core.image import Image

HIGH_OVER_LOW = 2.0
SHARES = 0.1, 0.25, 0.5, 0.9, 0.99  # the quantiles of the gradient that the thresholds come from

SMALLEST_ESTIMATE = 1.0
PHOTO_SIGMA, PHOTO_PIXELS = 2.3, 481 * 321
ROUGHEST_DRAWING = 0.4  # share of its neighbourhoods
RAYLEIGH_TENTH = 0.459  # a tenth of the magnitudes of noise are below this many deviations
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


class Gradients(NamedTuple):
    """What a sample of the gradient's magnitudes shows."""

    quantiles: list[float]  # at SHARES
    peak: float  # the largest ridge of the whole image
    ridges: float  # their share of the pixels


def estimate_high(field: Field, sigma: float, seen: Survey, gradients: Gradients) -> float:
    """Return a high threshold that is above the image's texture, its noise and its banding."""
    noise_gain, step_gain = _gains(sigma)
    first, *others = seen.noise
    noise = noise_gain * max([first, *(float(field.recipe.chroma_weight) * one for one in others)])
    high = _above_texture(gradients, noise)
    if not noise:
        # Whole gray levels turn clean shading into stairs, with steps far below its range.
        return max(high, step_gain * max(seen.deviation) / 16)
    # Noise that is not white leaves more after the blur. Its magnitudes follow Rayleigh's law.
    noise = min(max(noise, gradients.quantiles[0] / RAYLEIGH_TENTH), CORRELATED * noise)
    return max(high, noise * (math.sqrt(2 * math.log(math.prod(field.image.shape))) + 0.5))


def _above_texture(gradients: Gradients, noise: float) -> float:
    (_, lower, median, upper, highest), peak, ridges = gradients
    top = min(peak, 4 * highest) if lower else peak  # a hot pixel is no measure
    ground = max(median, upper / 20)  # most of a drawing is flat
    high = 1.4 * top**0.4 * ground**0.6
    if 0 < median < 10 * noise:
        # A ground that is little more than noise, as under a microscope, has no texture to reject.
        high = min(high, max(high * median / (10 * noise), top / 9))
    high = max(high, top / 40)
    # Gradients may fill the image. With ridges they are a pattern to find; without, mere shading.
    if ridges > 0.015 and top > 1.1 * median:
        return min(high, 0.6 * top)
    return max(high, 2.2 * median)


@lru_cache(maxsize=64)
def _gains(sigma: float) -> tuple[float, float]:
    """Return Sobel's gx after a blur: its deviation in unit noise, and its peak at a unit step."""
    half = quick_taps(sigma)
    taps = np.concatenate([half[:0:-1], half])
    along, across = np.convolve(taps, [0.25, 0.5, 0.25]), np.convolve(taps, [0.5, 0, -0.5])
    return float(np.linalg.norm(along) * np.linalg.norm(across)), float(abs(across).sum() / 2)
