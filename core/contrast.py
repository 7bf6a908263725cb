"""Spreading an image's values over the full scale."""

from typing import Literal

import numpy as np

from core.arrays import Array, Floats2, Floats3, Integers, Longs2, Mask2, Pixels
from core.channels import NO_MASK
from core.kernels import kernel
from core.threads import in_parallel, over_bands

CLIPPED = 0.001  # of the values at each end, so that a few hot pixels do not set the range
KNOTS = 4001  # ranks at which the curve for floats is exact; it is straight between them

How = Literal["stretch", "equalize"]


def spread(pixels: Pixels, valid: Mask2 | None, rgb: bool, how: How) -> Pixels:
    """Return pixels from 0 to 1, and 0 where not valid.

    RGB shares one curve, which keeps grays gray; other channels each have their own.
    """
    out = np.zeros(pixels.shape, np.float32)
    if valid is not None and not valid.any():
        return out
    if pixels.dtype == np.float32:
        for group in [np.s_[:]] if rgb else range(pixels.shape[2]):
            _spread_floats(pixels[..., group], valid, how, out[..., group])
    else:
        _spread_integers(pixels, NO_MASK if valid is None else valid, rgb, how, out)
    return out


def _curve(levels: Array, up_to: Array, how: How) -> tuple[Array, Array]:
    """Return the knots of the curve, from rising levels and the count of values up to each."""
    if how == "equalize" or len(levels) == 1:
        return levels, (up_to - up_to[0]) / max(up_to[-1] - up_to[0], 1)
    clipped = int(CLIPPED * up_to[-1])
    ends = np.searchsorted(up_to, [clipped + 1, up_to[-1] - clipped])
    # Where nearly all is one value, the rest is the picture and must not be clipped.
    return levels[ends if ends[0] < ends[1] else [0, -1]], np.arange(2)


def _spread_floats(values: Array, valid: Mask2 | None, how: How, out: Array) -> None:
    ranked = values.flatten() if valid is None else values[valid].ravel()
    ranked.sort()
    levels = np.unique(ranked[np.linspace(0, len(ranked) - 1, KNOTS).astype(np.int64)])
    curve = _curve(levels, np.searchsorted(ranked, levels, "right"), how)

    def apply(top: int, bottom: int) -> None:
        out[top:bottom] = np.interp(values[top:bottom], *curve)
        if valid is not None:
            out[top:bottom][~valid[top:bottom]] = 0

    over_bands(apply, values.shape)


def _spread_integers(pixels: Array, valid: Mask2, rgb: bool, how: How, out: Floats3) -> None:
    channels, values = pixels.shape[2], np.arange(256**pixels.itemsize)
    counts = np.zeros((channels, len(values)), np.int64)
    in_parallel(lambda channel: _count(pixels, valid, channel, counts), range(channels))
    tables = np.empty(counts.shape, np.float32)
    for channel, row in enumerate([counts.sum(0)] * 3 if rgb else counts):
        levels = np.flatnonzero(row)
        tables[channel] = np.interp(values, *_curve(levels, np.cumsum(row[levels]), how))
    over_bands(_look_up, pixels.shape, pixels, valid, tables, out)


@kernel
def _count(pixels: Integers, valid: Mask2, channel: int, counts: Longs2) -> None:
    histogram = counts[channel]
    for y in range(len(pixels)):
        row = pixels[y, :, channel]
        for x in range(len(row)):
            histogram[row[x]] += not len(valid) or valid[y, x]


@kernel
def _look_up(
    pixels: Integers, valid: Mask2, tables: Floats2, out: Floats3, top: int, bottom: int
) -> None:
    for y in range(top, bottom):
        for channel in range(len(tables)):
            row, table, target = pixels[y, :, channel], tables[channel], out[y, :, channel]
            for x in range(len(row)):
                target[x] = table[row[x]] if not len(valid) or valid[y, x] else 0
