"""How much white noise an image holds, from the 3×3 neighbourhoods of a sample of its pixels.

The second difference in both directions cancels ramps and straight edges along the axes
(Immerkær 1996). Its median size ignores the other edges too.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from core.arrays import Doubles2, Floats2, Floats3, Longs1, Mask2, Pixels
from core.cues.color import Conversion, feature_row
from core.image import Image
from core.kernels import kernel, step

SAMPLES = 2048
GOLDEN = 0.6180339887498949
MEDIAN_RESPONSE = 6 * 0.6745  # to noise of standard deviation 1
ROUNDING = 1e-6  # of a value: the most that float32's rounding adds to the response


class Survey(NamedTuple):
    """What the sample shows of each channel, in feature units."""

    noise: list[float]  # standard deviation; 0 where too few pixels tell
    rough: list[float]  # share of the neighbourhoods that are more than a ramp
    deviation: list[float]  # standard deviation of the neighbourhoods' means
    extreme: list[float]  # how far the furthest of those means is from their average


def noise_level(image: Image) -> float:
    """Return the noise's standard deviation in feature units, as a mean over channels (RMS)."""
    return _root_mean_square(survey(image).noise)


def noise_level_of(features: Floats3, valid: Mask2 | None = None) -> float:
    """Return `noise_level` for (channels, height, width) planes."""
    shape = features.shape[1:]
    planes = np.ascontiguousarray(features, np.float32).reshape(-1, *shape, 1)
    corners = _corners(shape, valid, SAMPLES)
    return _root_mean_square([_survey(one, Conversion.of(), corners).noise[0] for one in planes])


def survey(image: Image, samples: int = SAMPLES) -> Survey:
    return _survey(image.pixels, image.conversion, _corners(image.shape, image.valid, samples))


def _survey(pixels: Pixels, conversion: Conversion, corners: Longs1) -> Survey:
    if not len(corners):
        return Survey(*np.zeros((4, pixels.shape[2])).tolist())
    sizes, figures = _sample(pixels, conversion, corners)
    sizes.partition(len(corners) // 2)
    noise = [size / MEDIAN_RESPONSE for size in sizes[:, len(corners) // 2].tolist()]
    return Survey(noise, *figures.tolist())


def _corners(shape: tuple[int, ...], valid: Mask2 | None, samples: int) -> Longs1:
    """Choose neighbourhoods with data throughout, by the flat index of their first pixel."""
    height, width = shape
    if min(height, width) < 3:
        return np.empty(0, np.int64)
    if valid is None:
        return lattice(height - 2, width - 2, width, samples)
    if valid.size > 64 * samples:
        # Under most masks enough of a lattice has data, which spares passes over the whole mask.
        tried = lattice(height - 2, width - 2, width, samples)
        around = np.add.outer(np.arange(3) * width, np.arange(3)).reshape(9, 1)
        kept: Longs1 = tried[valid.take(tried + around).all(axis=0)]
        if 3 * len(kept) >= 2 * samples:
            return kept
    whole = valid[:-2] & valid[1:-1] & valid[2:]
    whole[:, :-2] = whole[:, :-2] & whole[:, 1:-1] & whole[:, 2:]
    whole[:, -2:] = False
    return spread_over(whole, samples)


def spread_over(wanted: Mask2, samples: int) -> Longs1:
    """Return the flat indices of about `samples` of the wanted pixels, or of all that there are."""
    count = int(np.count_nonzero(wanted))
    if count * 16 < wanted.size or count <= samples:
        every = np.flatnonzero(wanted)
        return every[:: max(count // samples, 1) | 1].copy()
    height, width = wanted.shape
    tried = _lattice(height, width, width, samples * wanted.size // count)
    return tried[wanted.ravel()[tried]]


def _lattice(height: int, width: int, stride: int, samples: int) -> Longs1:
    """Index a golden-ratio lattice, which falls in step with no pattern; or every pixel."""
    if samples >= height * width:
        return np.add.outer(np.arange(height) * stride, np.arange(width)).ravel()
    index = np.arange(samples)
    rows, columns = (index + 0.5) * (height / samples), index * GOLDEN % 1 * width
    return rows.astype(np.int64) * stride + columns.astype(np.int64)


lattice = lru_cache(maxsize=16)(_lattice)  # for small samples; callers must not change it


@kernel
def _sample(pixels: Pixels, conversion: Conversion, corners: Longs1) -> tuple[Floats2, Doubles2]:
    """Return the second differences' sizes as (channels, samples), and the rest of a survey."""
    _, width, channels = pixels.shape
    values = pixels.reshape(-1)
    strip = np.empty((1, len(corners), channels), np.float32)
    features = np.empty((9, channels, len(corners)), np.float32)
    for place in range(9):
        for channel in range(channels):
            offset = (place // 3 * width + place % 3) * channels + channel
            for index in range(len(corners)):
                strip[0, index, channel] = values[np.uint64(corners[index] * channels + offset)]
        feature_row(strip, 0, conversion, features[place], 0)
    return _summarise(features)


@step
def _summarise(near: Floats3) -> tuple[Floats2, Doubles2]:
    _, channels, count = near.shape
    sizes, figures = np.empty((channels, count), np.float32), np.empty((3, channels))
    means = np.empty(count)
    for c in range(channels):
        rough, average = 0, 0.0
        for i in range(count):
            corners = np.float64(near[0, c, i]) + near[2, c, i] + near[6, c, i] + near[8, c, i]
            sides = np.float64(near[1, c, i]) + near[3, c, i] + near[5, c, i] + near[7, c, i]
            # In float64 these sums are exact, so a flat image has exactly no noise.
            sizes[c, i] = abs(corners - 2 * sides + 4.0 * near[4, c, i])
            means[i] = (corners + sides + near[4, c, i]) / 9
            rough += sizes[c, i] > ROUNDING * abs(means[i])
            average += means[i] / count
        variance = extreme = 0.0
        for mean in means:
            variance += (mean - average) ** 2 / count
            extreme = max(extreme, abs(mean - average))
        figures[0, c], figures[1, c], figures[2, c] = rough / count, np.sqrt(variance), extreme
    return sizes, figures


def _root_mean_square(levels: list[float]) -> float:
    return math.hypot(*levels) / math.sqrt(len(levels))
