"""Gaussian blur: row by row for kernels that go on from there, or of whole planes."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Floats2, Floats3, Mask2, ReadBytes3
from core.cues.color import Conversion, copy_row, feature_row
from core.edges.rows import (
    BATCH,
    MARGIN,
    WIDE,
    Ring,
    filter_across,
    filter_down,
    missing_rows,
    new_ring,
    new_rows,
    slot_of,
)
from core.edges.taps import gaussian_taps
from core.kernels import inline, kernel, step, uncounted
from core.threads import over_bands


class Reader(NamedTuple):
    """How to read pixels that come as bytes, so that a kernel is compiled once for all types."""

    itemsize: int
    conversion: Conversion


class Blurrer(NamedTuple):
    taps: Floats1
    features: Ring
    batch: Floats3  # rows that are blurred down, but not yet across
    top: int


@uncounted
@inline
def shape_of(raw: ReadBytes3, reader: Reader) -> tuple[int, int, int]:
    return raw.shape[0], raw.shape[1], raw.shape[2] // reader.itemsize


@uncounted
@step
def _read_row(raw: ReadBytes3, reader: Reader, y: int, out: Floats2) -> None:
    if reader.itemsize == 1:
        feature_row(raw, y, reader.conversion, out, MARGIN)
    elif reader.itemsize == 2:
        feature_row(raw.view(np.uint16), y, reader.conversion, out, MARGIN)
    else:
        feature_row(raw.view(np.float32), y, reader.conversion, out, MARGIN)


@step
def new_blurrer(raw: ReadBytes3, reader: Reader, taps: Floats1, top: int, bottom: int) -> Blurrer:
    shape = _, width, channels = shape_of(raw, reader)
    reach = len(taps) - 1
    count = BATCH if reach else 0
    features = new_ring(shape, reach, max(count - 1, 0), top, bottom)
    return Blurrer(taps, features, new_rows(count, channels, width, reach), top)


@uncounted
@step
def blurred_row(raw: ReadBytes3, reader: Reader, blurrer: Blurrer, y: int, out: Floats2) -> None:
    """Write row `y` of the blurred features to `out`, a row of a ring. Rows come in order."""
    height, width, _ = raw.shape
    taps, ring, batch, top = blurrer
    if len(taps) == 1:
        _read_row(raw, reader, y, out)
        return
    if (y - top) % BATCH == 0:
        for row in missing_rows(ring, min(y + BATCH - 1 + len(taps), height)):
            _read_row(raw, reader, row, ring.rows[slot_of(ring, row)])
        for x in range(0, width, WIDE):
            filter_down(ring, y, x, taps, 1, batch)
    filter_across(batch[(y - top) % BATCH], taps, 1, width, out)


@kernel
def _blur_band(
    raw: ReadBytes3, reader: Reader, taps: Floats1, out: Floats3, top: int, bottom: int
) -> None:
    blurrer = new_blurrer(raw, reader, taps, top, bottom)
    row = new_rows(1, 1, raw.shape[1], 1)[0]
    for y in range(top, bottom):
        blurred_row(raw, reader, blurrer, y, row)
        copy_row(row, MARGIN, out, y)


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
    sources = np.ascontiguousarray(planes, np.float32).reshape(-1, *shape, 1)
    out = np.empty(planes.shape, np.float32)
    reader, taps = Reader(4, Conversion.of()), gaussian_taps(sigma, reach)
    for source, target in zip(sources, out.reshape(-1, 1, *shape), strict=True):
        over_bands(_blur_band, shape, source.view(np.uint8), reader, taps, target)
    return out
