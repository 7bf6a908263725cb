"""Filling pixels without data, so that filters need no mask and its border is no edge."""

import numpy as np

from core.arrays import Mask2, Pixels
from core.edges.blur import blur
from core.edges.taps import TRUNCATE

STRIP = 1 << 18  # pixels at a time, which bounds the temporaries


def filled(pixels: Pixels, valid: Mask2, reach: int) -> Pixels:
    """Give each hole within `reach` of data the Gaussian-weighted mean of that data."""
    height, width, channels = pixels.shape
    out = pixels.copy()
    rows = max(STRIP // width, 4 * reach)
    for top in range(0, height, rows):
        near = slice(max(top - reach, 0), top + rows + reach)
        holes = ~valid[top : top + rows]
        if not holes.any() or not valid[near].any():
            continue
        inner = slice(top - near.start, top - near.start + rows)
        for channel in range(channels):
            plane = pixels[near, :, channel]
            # Measured from a value that occurs, a flat image stays exactly flat.
            base = np.float32(plane.flat[valid[near].argmax()])
            means = blur(plane - base, reach / TRUNCATE, valid[near], reach)[inner] + base
            if pixels.dtype != np.float32:
                np.rint(means, out=means)
            np.copyto(out[top : top + rows, :, channel], means, "unsafe", holes)
    return out
