"""How much white noise an image holds, from the 3×3 neighbourhoods of a sample of its pixels.

The second difference in both directions cancels ramps and straight edges along the axes
(Immerkær 1996). Its median size ignores the other edges too.
"""

import numpy as np

from core.arrays import Floats1, Floats2, Floats3, Longs1, Mask2, Pixels
from core.cues.color import Conversion, feature_row
from core.image import Image
from core.kernels import kernel, step

SAMPLES = 2048
GOLDEN = 0.6180339887498949
MEDIAN_RESPONSE = 6 * 0.6745  # to noise of standard deviation 1


def noise_level(image: Image) -> float:
    """Return the noise's standard deviation in feature units, as a mean over channels (RMS)."""
    return _root_mean_square(channel_noise(image))


def noise_level_of(features: Floats3, valid: Mask2 | None = None) -> float:
    """Return `noise_level` for (channels, height, width) planes."""
    shape = features.shape[1:]
    planes = np.ascontiguousarray(features, np.float32).reshape(-1, *shape, 1)
    corners = _corners(shape, valid, SAMPLES)
    levels = [_levels(plane, Conversion.of(), corners) for plane in planes]
    return _root_mean_square(np.concatenate(levels))


def channel_noise(image: Image, samples: int = SAMPLES) -> Floats1:
    """Return the noise's standard deviation in each feature; 0 where too few pixels tell."""
    return _levels(image.pixels, image.conversion, _corners(image.shape, image.valid, samples))


def _levels(pixels: Pixels, conversion: Conversion, corners: Longs1) -> Floats1:
    if not len(corners):
        return np.zeros(pixels.shape[2], np.float32)
    sizes = _responses(pixels, conversion, corners)
    sizes.partition(len(corners) // 2)
    return sizes[:, len(corners) // 2] / np.float32(MEDIAN_RESPONSE)


def _corners(shape: tuple[int, ...], valid: Mask2 | None, samples: int) -> Longs1:
    """Choose neighbourhoods with data throughout, by the flat index of their first pixel."""
    height, width = shape
    if min(height, width) < 3:
        return np.empty(0, np.int64)
    if valid is None:
        return _scatter(height - 2, width - 2, width, samples)
    whole = valid[:-2] & valid[1:-1] & valid[2:]
    whole[:, :-2] = whole[:, :-2] & whole[:, 1:-1] & whole[:, 2:]
    whole[:, -2:] = False
    return spread_over(whole, samples)


def spread_over(wanted: Mask2, samples: int) -> Longs1:
    """Return the flat indices of about `samples` of the wanted pixels, or of all that there are."""
    count = int(np.count_nonzero(wanted))
    if count * 16 < wanted.size or count <= samples:
        every = np.flatnonzero(wanted)
        return every[:: max(count // samples, 1) | 1]
    height, width = wanted.shape
    tried = _scatter(height, width, width, samples * wanted.size // count)
    return tried[wanted.ravel()[tried]]


@kernel
def _scatter(height: int, width: int, stride: int, samples: int) -> Longs1:
    """Index a golden-ratio lattice, which falls in step with no pattern; or every pixel."""
    count = min(samples, height * width)
    indices = np.empty(count, np.int64)
    if count == height * width:
        for index in range(count):
            indices[index] = index // width * stride + index % width
    else:
        for index in range(count):
            turn = index * GOLDEN - np.floor(index * GOLDEN)
            indices[index] = int((index + 0.5) * (height / count)) * stride + int(turn * width)
    return indices


@kernel
def _responses(pixels: Pixels, conversion: Conversion, corners: Longs1) -> Floats2:
    """Return the size of the second difference at each neighbourhood, as (channels, samples)."""
    _, width, channels = pixels.shape
    values = pixels.reshape(-1)
    strip = np.empty((1, len(corners), channels), np.float32)
    features = np.empty((9, channels, len(corners)), np.float32)
    for place in range(9):
        offset = place // 3 * width + place % 3
        for channel in range(channels):
            for index in range(len(corners)):
                strip[0, index, channel] = values[(corners[index] + offset) * channels + channel]
        feature_row(strip, 0, conversion, features[place], 0)
    return _second_differences(features)


@step
def _second_differences(near: Floats3) -> Floats2:
    _, channels, count = near.shape
    sizes = np.empty((channels, count), np.float32)
    for c in range(channels):
        for i in range(count):
            # In float64 these sums are exact, so a flat image has exactly no noise.
            top = np.float64(near[0, c, i]) - 2.0 * near[1, c, i] + near[2, c, i]
            middle = np.float64(near[3, c, i]) - 2.0 * near[4, c, i] + near[5, c, i]
            bottom = np.float64(near[6, c, i]) - 2.0 * near[7, c, i] + near[8, c, i]
            sizes[c, i] = abs(top - 2 * middle + bottom)
    return sizes


def _root_mean_square(levels: Floats1) -> float:
    return float(np.sqrt(np.mean(np.square(levels, dtype=np.float64))))
