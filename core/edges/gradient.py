"""Gradients in one pass: each row is converted, blurred and differentiated while in cache."""

from typing import NamedTuple

import numpy as np

from core.arrays import Array, Floats1, Floats2, Floats3, ReadBytes3
from core.edges.blur import Blurrer, Reader, blurred_row, new_blurrer, shape_of
from core.edges.rows import (
    BATCH,
    MARGIN,
    WIDE,
    Ring,
    filter_across,
    filter_down,
    mirror_ends,
    missing_rows,
    new_ring,
    new_rows,
    slot_of,
)
from core.kernels import inline, kernel, step, uncounted
from core.lanes import Lanes, load, sqrt, store_within, where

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
    top: int
    # For an operator wider than 3×3: gx and gy of a batch filtered down, and of a row across too.
    halfway: Floats3
    filtered: Floats3


@step
def new_stream(raw: ReadBytes3, recipe: Filter, top: int, bottom: int) -> Stream:
    shape = height, width, channels = shape_of(raw, recipe.reader)
    reach = len(recipe.smooth) - 1
    batch = BATCH if reach > 1 else 0
    first, last = max(top - reach, 0), min(bottom + reach + batch, height)
    return Stream(
        new_blurrer(raw, recipe.reader, recipe.blur, first, last),
        new_ring(shape, reach, batch, top, bottom),
        top,
        new_rows(2 * batch, channels, width, reach),
        new_rows(min(batch, 2), channels, width, 1),
    )


@uncounted
@inline
def advance(raw: ReadBytes3, recipe: Filter, stream: Stream, y: int) -> None:
    """Blur the rows that the gradient needs down to row `y`. Rows come in order."""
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
@inline
def _filter_wide(raw: ReadBytes3, recipe: Filter, stream: Stream, y: int) -> None:
    width, place = raw.shape[1], (y - stream.top) % BATCH
    for_gx, for_gy = stream.halfway[:BATCH], stream.halfway[BATCH:]
    if place == 0:
        advance(raw, recipe, stream, y + BATCH - 1)
        for x in range(0, width, WIDE):
            filter_down(stream.blurred, y, x, recipe.smooth, 1, for_gx)
            filter_down(stream.blurred, y, x, recipe.derive, -1, for_gy)
    filter_across(for_gx[place], recipe.derive, -1, width, stream.filtered[GX])
    filter_across(for_gy[place], recipe.smooth, 1, width, stream.filtered[GY])


@uncounted
@inline
def _channel_gradient(
    recipe: Filter, stream: Stream, wide: bool, channel: int, slots: Three, x: int
) -> tuple[Lanes, Lanes]:
    at = MARGIN + x
    if wide:
        rows = stream.filtered
        return load(rows, (GX, channel, at), WIDE), load(rows, (GY, channel, at), WIDE)
    ring, half = stream.blurred, recipe.derive[1]
    centre, side = half * recipe.smooth[0], half * recipe.smooth[1]
    return three_by_three(ring.rows[:, channel], slots, (at - 1, at, at + 1), centre, side, WIDE)


@uncounted
@inline
def slots_around(stream: Stream, y: int) -> Three:
    ring = stream.blurred
    return slot_of(ring, y - 1), slot_of(ring, y), slot_of(ring, y + 1)


@uncounted
@inline
def gradient_at(
    recipe: Filter, stream: Stream, wide: bool, slots: Three, x: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Return gx, gy and the squared magnitude of whichever channel is strongest at each pixel."""
    gx, gy = _channel_gradient(recipe, stream, wide, 0, slots, x)
    squared = gx * gx + gy * gy
    for channel in range(1, stream.halfway.shape[1]):
        dx, dy = _channel_gradient(recipe, stream, wide, channel, slots, x)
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
def _write_row(
    recipe: Filter, stream: Stream, wide: bool, quantity: int, y: int, out: Floats2
) -> None:
    slots = slots_around(stream, y)
    for x in range(0, out.shape[1], WIDE):
        gx, gy, squared = gradient_at(recipe, stream, wide, slots, x)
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
    stream, wide = new_stream(raw, recipe, top, bottom), len(recipe.smooth) > 2
    for y in range(top, bottom):
        if wide:
            _filter_wide(raw, recipe, stream, y)
        else:
            advance(raw, recipe, stream, y)
        _write_row(recipe, stream, wide, quantity, y, out)
