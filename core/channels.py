"""Whole-image passes that keep the pixel type: picking channels, and making gray."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from core.arrays import Array, Bytes2, Longs1, Pixels
from core.cues.color import LUMA
from core.kernels import kernel
from core.lanes import LANES, load_triples, pack, store_within
from core.threads import over_bands

WORKING_TYPES = tuple(map(np.dtype, (np.uint8, np.uint16, np.float32)))
NO_MASK = np.empty((0, 0), np.bool_)
QUICKER_ALONE = 1 << 19  # pixels; a pass over fewer is done before another thread wakes

RED, _, BLUE = LUMA


def pick(pixels: Array, chosen: Sequence[int]) -> Array:
    """Copy the chosen channels."""
    if pixels.dtype in WORKING_TYPES and pixels.flags.c_contiguous:
        return _filled_by(_pick, pixels, len(chosen), np.array(chosen, np.int64))
    return np.take(pixels, chosen, axis=2)


def to_gray(pixels: Pixels, rgb: bool) -> Pixels:
    """Return the luma of RGB, or the mean of other channels. Integers are rounded."""
    rounding = 0.0 if pixels.dtype == np.float32 else 0.5
    return _filled_by(_gray, pixels, 1, rgb, rounding)


def _filled_by(work: Callable[..., None], pixels: Pixels, channels: int, *settings: Any) -> Pixels:
    height, width, _ = pixels.shape
    out = np.empty((height, width, channels), pixels.dtype)
    # As bytes, so that a kernel is compiled for three types and not for nine pairs.
    over_large(work, pixels.shape, pixels, *settings, out.reshape(height, -1).view(np.uint8))
    return out


def over_large(work: Callable[..., None], shape: tuple[int, ...], *arguments: Any) -> None:
    """Like `over_bands`, for a pass so light that only a large image repays a second thread."""
    if shape[0] * shape[1] < QUICKER_ALONE:
        work(*arguments, 0, shape[0])
    else:
        over_bands(work, shape, *arguments)


@kernel
def _pick(pixels: Pixels, chosen: Longs1, raw: Bytes2, top: int, bottom: int) -> None:
    out, (_, width, channels), count = raw.view(pixels.dtype), pixels.shape, len(chosen)
    colors = count == 3 and chosen[0] == 0 and chosen[1] == 1 and chosen[2] == 2
    for y in range(top, bottom):
        row, target = pixels[y].reshape(-1), out[y]
        # RGBA has loops of its own, since only constant strides vectorise.
        if channels == 4 and colors:
            for x in range(width):
                for channel in range(3):
                    target[np.uint64(3 * x + channel)] = row[np.uint64(4 * x + channel)]
        elif channels == 4 and count == 1:
            first = chosen[0]
            for x in range(width):
                target[x] = row[np.uint64(4 * x + first)]
        else:
            for place in range(count):
                for x in range(width):
                    target[np.uint64(count * x + place)] = row[
                        np.uint64(channels * x + chosen[place])
                    ]


@kernel
def _gray(pixels: Pixels, rgb: bool, rounding: float, raw: Bytes2, top: int, bottom: int) -> None:
    out, (_, width, channels) = raw.view(pixels.dtype), pixels.shape
    for y in range(top, bottom):
        if rgb:
            for x in range(0, width, LANES):
                red, green, blue = load_triples(pixels, (y, x))
                # Differences from green, so that a gray keeps exactly its value.
                luma = green + RED * (red - green) + BLUE * (blue - green)
                store_within(out, (y, x), luma + rounding)
        else:
            for x in range(width):
                total = 0.0
                for channel in range(channels):
                    total += pixels[y, x, channel]
                out[y, x] = total / channels + rounding


@kernel
def has_equal_channels(rgb: Pixels) -> bool:
    """Say whether an RGB image is gray. Most that are not show it in the first pixels."""
    height, width, _ = rgb.shape
    for y in range(height):
        for x in range(0, width, LANES):
            red, green, blue = load_triples(rgb, (y, x))
            if pack(abs(red - green) + abs(blue - green) > 0):
                return False
    return True
