"""Gaussian blur: row by row for kernels that go on from there, or of whole planes."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Floats2, Floats3, Mask2, Pixels
from core.cues.color import Conversion, copy_row, feature_row
from core.edges.rows import (
    Ring,
    margin_of,
    mirror_ends,
    missing_rows,
    new_line,
    new_ring,
    new_rows,
    ring_lanes,
    slot_of,
    smooth_across,
)
from core.edges.taps import gaussian_taps
from core.kernels import kernel, step
from core.lanes import LANES, store
from core.threads import over_bands


class Blurrer(NamedTuple):
    taps: Floats1
    features: Ring
    line: Floats2


@step
def new_blurrer(shape: tuple[int, ...], taps: Floats1, top: int, bottom: int) -> Blurrer:
    reach = len(taps) - 1
    return Blurrer(taps, new_ring(shape, reach, top, bottom), new_line(1, shape[1], reach))


@step
def blur_ring(blurrer: Blurrer, y: int, width: int, out: Floats2) -> None:
    """Blur row `y` of the features in the ring: down, then across."""
    taps, ring, line = blurrer
    reach = len(taps) - 1
    margin = margin_of(reach)
    for channel in range(len(out)):
        for x in range(0, width, LANES):
            total = taps[0] * ring_lanes(ring, channel, y, x)
            for distance in range(1, len(taps)):
                above = ring_lanes(ring, channel, y - distance, x)
                total += taps[distance] * (above + ring_lanes(ring, channel, y + distance, x))
            store(line, (0, margin + x), total)
        mirror_ends(line, 0, width, reach)
        for x in range(0, width, LANES):
            store(out, (channel, x), smooth_across(line, 0, margin + x, taps))


@step
def blurred_row(
    pixels: Pixels, conversion: Conversion, blurrer: Blurrer, y: int, out: Floats2
) -> None:
    """Write row `y` of the blurred features to `out`, from `new_rows`. Rows come in order."""
    height, width, _ = pixels.shape
    taps, ring, _ = blurrer
    blurs = len(taps) > 1
    for row in missing_rows(ring, min(y + len(taps), height)):
        feature_row(pixels, row, conversion, ring.rows[slot_of(ring, row)] if blurs else out)
    if blurs:
        blur_ring(blurrer, y, width, out)


@kernel
def _blur_band(
    plane: Floats3, unchanged: Conversion, taps: Floats1, out: Floats3, top: int, bottom: int
) -> None:
    blurrer, row = new_blurrer(plane.shape, taps, top, bottom), new_rows(1, 1, plane.shape[1])[0]
    for y in range(top, bottom):
        blurred_row(plane, unchanged, blurrer, y, row)
        copy_row(row, out, y)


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
