"""Spreading an image's values over the full scale."""

from typing import Literal

import numpy as np

from core.arrays import Array, Mask2, Pixels

CLIPPED_PERCENT = 0.1  # at each end, so that a few hot pixels do not set the range


def spread(
    pixels: Pixels, valid: Mask2 | None, rgb: bool, how: Literal["stretch", "equalize"]
) -> Pixels:
    """Return pixels from 0 to 1. RGB shares one curve, which keeps hues; other channels do not."""
    out = np.empty(pixels.shape, np.float32)
    groups = [slice(None)] if rgb else [slice(one, one + 1) for one in range(pixels.shape[2])]
    for group in groups:
        values = pixels[..., group]
        known = values if valid is None else values[valid]
        out[..., group] = np.interp(values, *_curve(known, how)) if known.size else 0
    return out


def _curve(values: Array, how: str) -> tuple[Array, Array]:
    if how == "equalize":
        levels, counts = np.unique(values, return_counts=True)
        above_darkest = np.cumsum(counts) - counts[0]
        return levels, above_darkest / max(above_darkest[-1], 1)
    ends = np.percentile(values, [CLIPPED_PERCENT, 100 - CLIPPED_PERCENT])
    return (ends if ends[0] < ends[1] else np.array([values.min(), values.max()])), np.arange(2)
