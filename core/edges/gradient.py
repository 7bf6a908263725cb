"""Gradients in one pass: each row is converted, blurred and differentiated while in cache."""

from typing import NamedTuple

import numpy as np

from core.arrays import Array, Floats1, Floats2, Floats3, ReadBytes3
from core.edges.blur import Blurrer, Reader, blurred_row, new_blurrer, shape_of
from core.edges.rows import (
    MARGIN,
    WIDE,
    Ring,
    filter_across,
    margin_of,
    mirror_ends,
    missing_rows,
    new_ring,
    new_rows,
    ring_lanes,
    slot_of,
    unsigned,
)
from core.kernels import inline, kernel, step
from core.lanes import Lanes, fill, load, sqrt, store, store_within, uncounted, where

GX, GY, MAGNITUDE, DIRECTION = range(4)

Three = tuple[int, int, int]


class Filter(NamedTuple):
    """Everything between pixels and their gradient."""

    reader: Reader
    blur: Floats1
    smooth: Floats1
    derive: Floats1
    chroma_weight: np.float32  # multiplies the gradient of every channel but the first


class Stream(NamedTuple):
    """A filter's working memory for one band of rows."""

    blurrer: Blurrer
    blurred: Ring
    # For an operator wider than 3×3: gx and gy of each channel, filtered down, and then across.
    halfway: Floats3
    filtered: Floats3


@step
def new_stream(raw: ReadBytes3, recipe: Filter, top: int, bottom: int) -> Stream:
    shape = height, width, channels = shape_of(raw, recipe.reader)
    reach = len(recipe.smooth) - 1
    blurrer = new_blurrer(
        raw, recipe.reader, recipe.blur, max(top - reach, 0), min(bottom + reach, height)
    )
    count = 2 if reach > 1 else 0
    halfway, filtered = new_rows(count, channels, width, reach), new_rows(count, channels, width, 1)
    return Stream(blurrer, new_ring(shape, reach, 0, top, bottom), halfway, filtered)


@uncounted
@inline
def advance(raw: ReadBytes3, recipe: Filter, stream: Stream, y: int) -> None:
    """Blur the rows that the gradient of row `y` needs. Rows come in order."""
    height, width, _ = raw.shape
    ring = stream.blurred
    for row in missing_rows(ring, min(y + len(recipe.smooth), height)):
        out = ring.rows[slot_of(ring, row)]
        blurred_row(raw, recipe.reader, stream.blurrer, row, out)
        for channel in range(len(out)):
            mirror_ends(out, channel, width, 1)


@uncounted
@inline
def three_by_three(
    values: Array, rows: Three, columns: Three, centre: float, side: float, count: int
) -> tuple[Lanes, Lanes]:
    """Return gx and gy of `count` pixels; `centre` and `side` weigh the differences."""
    (above, y, below), (left, x, right) = rows, columns
    falling = load(values, (below, right), count) - load(values, (above, left), count)
    rising = load(values, (above, right), count) - load(values, (below, left), count)
    across = load(values, (y, right), count) - load(values, (y, left), count)
    down = load(values, (below, x), count) - load(values, (above, x), count)
    return centre * across + side * (falling + rising), centre * down + side * (falling - rising)


@uncounted
@step
def _filter_wide(recipe: Filter, stream: Stream, y: int, width: int) -> None:
    smooth, derive, ring, halfway = recipe.smooth, recipe.derive, stream.blurred, stream.halfway
    reach = len(smooth) - 1
    for channel in range(halfway.shape[1]):
        for x in range(0, width, WIDE):
            smoothed = smooth[0] * ring_lanes(ring, channel, y, x)
            derived = fill(0, WIDE)
            for distance in range(1, len(smooth)):
                above = ring_lanes(ring, channel, y - distance, x)
                below = ring_lanes(ring, channel, y + distance, x)
                smoothed += smooth[unsigned(distance)] * (below + above)
                derived += derive[unsigned(distance)] * (below - above)
            store(halfway, (GX, channel, margin_of(reach) + x), smoothed)
            store(halfway, (GY, channel, margin_of(reach) + x), derived)
    filter_across(halfway[GX], derive, -1, width, stream.filtered[GX])
    filter_across(halfway[GY], smooth, 1, width, stream.filtered[GY])


@uncounted
@inline
def _channel_gradient(
    recipe: Filter, stream: Stream, wide: bool, channel: int, y: int, x: int
) -> tuple[Lanes, Lanes]:
    at = MARGIN + x
    if wide:
        rows = stream.filtered
        return load(rows, (GX, channel, at), WIDE), load(rows, (GY, channel, at), WIDE)
    ring, half = stream.blurred, recipe.derive[1]
    slots = slot_of(ring, y - 1), slot_of(ring, y), slot_of(ring, y + 1)
    centre, side = half * recipe.smooth[0], half * recipe.smooth[1]
    return three_by_three(ring.rows[:, channel], slots, (at - 1, at, at + 1), centre, side, WIDE)


@uncounted
@inline
def gradient_at(
    recipe: Filter, stream: Stream, wide: bool, y: int, x: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Return gx, gy and the squared magnitude of whichever channel is strongest at each pixel."""
    gx, gy = _channel_gradient(recipe, stream, wide, 0, y, x)
    squared = gx * gx + gy * gy
    for channel in range(1, stream.halfway.shape[1]):
        dx, dy = _channel_gradient(recipe, stream, wide, channel, y, x)
        dx, dy = recipe.chroma_weight * dx, recipe.chroma_weight * dy
        rival = dx * dx + dy * dy
        stronger = rival > squared
        gx, gy = where(stronger, dx, gx), where(stronger, dy, gy)
        squared = where(stronger, rival, squared)
    return gx, gy, squared


@inline
def _angle(gy: Lanes, gx: Lanes) -> Lanes:
    """`atan2(gy, gx)` to float32's precision, folded onto the first eighth of the circle."""
    steep = abs(gy) > abs(gx)
    shorter, longer = where(steep, abs(gx), abs(gy)), where(steep, abs(gy), abs(gx))
    ratio = where(longer > 0, shorter / longer, 0)
    square = ratio * ratio
    series = 0.096561946 + square * (-0.056062282 + square * (0.021945959 + square * -0.0040731208))
    series = -0.33330106 + square * (0.19948505 + square * (-0.1391578 + square * series))
    angle = ratio * (0.99999944 + square * series)
    angle = where(steep, np.pi / 2 - angle, angle)
    angle = where(gx < 0, np.pi - angle, angle)
    return where(gy < 0, -angle, angle)


@uncounted
@inline
def _write_row(recipe: Filter, stream: Stream, quantity: int, y: int, out: Floats2) -> None:
    width, wide = out.shape[1], len(recipe.smooth) > 2
    if wide:
        _filter_wide(recipe, stream, y, width)
    for x in range(0, width, WIDE):
        gx, gy, squared = gradient_at(recipe, stream, wide, y, x)
        if quantity == MAGNITUDE:
            lanes = sqrt(squared)
        elif quantity == DIRECTION:
            lanes = _angle(gy, gx)
        else:
            lanes = gx if quantity == GX else gy
        store_within(out, (y, x), lanes)


@kernel
def fill_gradient(
    raw: ReadBytes3, recipe: Filter, quantity: int, out: Floats2, top: int, bottom: int
) -> None:
    """Write GX, GY, MAGNITUDE or DIRECTION to rows of `out`."""
    stream = new_stream(raw, recipe, top, bottom)
    for y in range(top, bottom):
        advance(raw, recipe, stream, y)
        _write_row(recipe, stream, quantity, y, out)
