"""Gaussian blur: row by row for kernels that go on from there, or of whole planes."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Floats2, Floats3, Mask2, Pixels
from core.cues.color import Conversion, copy_row, feature_row
from core.edges.rows import (
    CACHE_LINE,
    WIDE,
    Ring,
    margin_of,
    mirror_ends,
    missing_rows,
    new_ring,
    new_rows,
    ring_lanes,
    slot_of,
    smooth_across,
    unsigned,
)
from core.edges.taps import gaussian_taps
from core.kernels import inline, kernel, step
from core.lanes import store, uncounted
from core.threads import over_bands


class Blurrer(NamedTuple):
    taps: Floats1
    features: Ring
    pair: Floats3  # two rows that are blurred down, but not yet across
    top: int


@step
def new_blurrer(shape: tuple[int, ...], taps: Floats1, top: int, bottom: int) -> Blurrer:
    _, width, channels = shape
    reach = len(taps) - 1
    features = new_ring(shape, reach, 1, top, bottom)
    return Blurrer(taps, features, new_rows(2, channels, width, reach), top)


@uncounted
@step
def _blur_down(blurrer: Blurrer, y: int, width: int) -> None:
    """Blur rows `y` and `y + 1` together: each row that is loaded serves both."""
    taps, ring, pair, _ = blurrer
    reach = len(taps) - 1
    margin = margin_of(reach)
    for channel in range(pair.shape[1]):
        for x in range(0, width, WIDE):
            above, below = ring_lanes(ring, channel, y, x), ring_lanes(ring, channel, y + 1, x)
            first, second = taps[0] * above, taps[0] * below
            for distance in range(1, len(taps)):
                higher = ring_lanes(ring, channel, y - distance, x)
                lower = ring_lanes(ring, channel, y + 1 + distance, x)
                first += taps[unsigned(distance)] * (higher + below)
                second += taps[unsigned(distance)] * (above + lower)
                above, below = higher, lower
            store(pair, (0, channel, margin + x), first)
            store(pair, (1, channel, margin + x), second)
        mirror_ends(pair[0], channel, width, reach)
        mirror_ends(pair[1], channel, width, reach)


@uncounted
@step
def _blur_across(lines: Floats2, taps: Floats1, width: int, out: Floats2) -> None:
    margin = margin_of(len(taps) - 1)
    for channel in range(len(out)):
        for x in range(0, width, WIDE):
            store(out, (channel, CACHE_LINE + x), smooth_across(lines, channel, margin + x, taps))


@uncounted
@inline
def blurred_row(
    pixels: Pixels, conversion: Conversion, blurrer: Blurrer, y: int, out: Floats2
) -> None:
    """Write row `y` of the blurred features to `out`, a row of a ring. Rows come in order."""
    height, width, _ = pixels.shape
    taps, ring, pair, top = blurrer
    if len(taps) == 1:
        feature_row(pixels, y, conversion, out, CACHE_LINE)
        return
    if (y - top) % 2 == 0:
        for row in missing_rows(ring, min(y + 1 + len(taps), height)):
            feature_row(pixels, row, conversion, ring.rows[slot_of(ring, row)], CACHE_LINE)
        _blur_down(blurrer, y, width)
    _blur_across(pair[(y - top) % 2], taps, width, out)


@kernel
def _blur_band(
    plane: Floats3, unchanged: Conversion, taps: Floats1, out: Floats3, top: int, bottom: int
) -> None:
    blurrer = new_blurrer(plane.shape, taps, top, bottom)
    row = new_rows(1, 1, plane.shape[1], 1)[0]
    for y in range(top, bottom):
        blurred_row(plane, unchanged, blurrer, y, row)
        copy_row(row, CACHE_LINE, out, y)


def blur(
    planes: Floats3, sigma: float, valid: Mask2 | None = None, reach: int | None = None
) -> Floats3:
    """Blur (channels, height, width), or one (height, width) plane, into a new float32 array.

    With `valid`, each pixel becomes the weighted mean of the valid pixels within `reach`
    (by default 4 sigma), or 0 if there are none.
    """
    if valid is not None:
        total = blur(np.where(valid, planes, 0), sigma, reach=reach)
        weight = blur(valid.astype(np.float32), sigma, reach=reach)
        np.divide(total, weight, out=total, where=weight > 0)
        return total
    shape = planes.shape[-2:]
    sources = np.require(planes, np.float32, "CW").reshape(-1, *shape, 1)
    out = np.empty(planes.shape, np.float32)
    taps = gaussian_taps(sigma, reach)
    for source, target in zip(sources, out.reshape(-1, 1, *shape), strict=True):
        over_bands(_blur_band, shape, source, Conversion.of(), taps, target)
    return out
