"""Gradients in one pass: each row is converted, blurred and differentiated while in cache."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Floats2, Pixels
from core.cues.color import Conversion
from core.edges.blur import Blurrer, blurred_row, new_blurrer
from core.edges.rows import (
    Ring,
    margin_of,
    mirror_ends,
    missing_rows,
    new_line,
    new_ring,
    ring_lanes,
    slot_of,
    smooth_across,
)
from core.kernels import inline, kernel, step
from core.lanes import LANES, Lanes, load, sqrt, store, store_within, where

GX, GY, SQUARED = range(3)  # the lines of a gradient row
MAGNITUDE, DIRECTION = 2, 3  # with GX and GY, the maps that can be asked for
FOR_GX, FOR_GY = range(2)  # the lines of a stream


class Filter(NamedTuple):
    """Everything between pixels and their gradient."""

    conversion: Conversion
    blur: Floats1
    smooth: Floats1
    derive: Floats1
    weights: Floats1  # multiplies each channel's gradient


class Stream(NamedTuple):
    """A filter's working memory for one band of rows."""

    blurrer: Blurrer
    blurred: Ring
    lines: Floats2  # one channel, smoothed and differentiated down the columns


@step
def new_stream(shape: tuple[int, ...], recipe: Filter, top: int, bottom: int) -> Stream:
    height, width, _ = shape
    reach = len(recipe.smooth) - 1
    blurrer = new_blurrer(shape, recipe.blur, max(top - reach, 0), min(bottom + reach, height))
    return Stream(blurrer, new_ring(shape, reach, top, bottom), new_line(2, width, reach))


@inline
def _filter_down(recipe: Filter, stream: Stream, channel: int, y: int, width: int) -> None:
    smooth, derive, ring = recipe.smooth, recipe.derive, stream.blurred
    margin = margin_of(len(smooth) - 1)
    for x in range(0, width, LANES):
        above, below = ring_lanes(ring, channel, y - 1, x), ring_lanes(ring, channel, y + 1, x)
        smoothed = smooth[0] * ring_lanes(ring, channel, y, x) + smooth[1] * (below + above)
        derived = derive[1] * (below - above)
        for distance in range(2, len(smooth)):
            above = ring_lanes(ring, channel, y - distance, x)
            below = ring_lanes(ring, channel, y + distance, x)
            smoothed += smooth[distance] * (below + above)
            derived += derive[distance] * (below - above)
        store(stream.lines, (FOR_GX, margin + x), smoothed)
        store(stream.lines, (FOR_GY, margin + x), derived)


@inline
def _derive_across(lines: Floats2, x: int, taps: Floats1) -> Lanes:
    total = taps[1] * (load(lines, (FOR_GX, x + 1)) - load(lines, (FOR_GX, x - 1)))
    for distance in range(2, len(taps)):
        right, left = load(lines, (FOR_GX, x + distance)), load(lines, (FOR_GX, x - distance))
        total += taps[distance] * (right - left)
    return total


@step
def _differentiate(recipe: Filter, stream: Stream, y: int, width: int, out: Floats2) -> None:
    """Write the gradient of whichever channel is strongest at each pixel."""
    lines, reach = stream.lines, len(recipe.smooth) - 1
    margin, start = margin_of(reach), margin_of(1)
    for channel in range(len(recipe.weights)):
        weight = recipe.weights[channel]
        _filter_down(recipe, stream, channel, y, width)
        mirror_ends(lines, FOR_GX, width, reach)
        mirror_ends(lines, FOR_GY, width, reach)
        for x in range(0, width, LANES):
            gx = weight * _derive_across(lines, margin + x, recipe.derive)
            gy = weight * smooth_across(lines, FOR_GY, margin + x, recipe.smooth)
            squared, at = gx * gx + gy * gy, start + x
            if channel:
                stronger = squared > load(out, (SQUARED, at))
                gx = where(stronger, gx, load(out, (GX, at)))
                gy = where(stronger, gy, load(out, (GY, at)))
                squared = where(stronger, squared, load(out, (SQUARED, at)))
            store(out, (GX, at), gx)
            store(out, (GY, at), gy)
            store(out, (SQUARED, at), squared)


@step
def gradient_row(pixels: Pixels, recipe: Filter, stream: Stream, y: int, out: Floats2) -> None:
    """Write gx, gy and the squared magnitude of row `y` to a `new_line(3, width, 1)`."""
    height, width, _ = pixels.shape
    ring = stream.blurred
    for row in missing_rows(ring, min(y + len(recipe.smooth), height)):
        blurred_row(pixels, recipe.conversion, stream.blurrer, row, ring.rows[slot_of(ring, row)])
    _differentiate(recipe, stream, y, width, out)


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


@kernel
def fill_gradient(
    pixels: Pixels, recipe: Filter, quantity: int, out: Floats2, top: int, bottom: int
) -> None:
    """Write GX, GY, MAGNITUDE or DIRECTION to rows of `out`."""
    width, start = pixels.shape[1], margin_of(1)
    stream, row = new_stream(pixels.shape, recipe, top, bottom), new_line(3, width, 1)
    for y in range(top, bottom):
        gradient_row(pixels, recipe, stream, y, row)
        for x in range(0, width, LANES):
            if quantity == DIRECTION:
                lanes = _angle(load(row, (GY, start + x)), load(row, (GX, start + x)))
            elif quantity == MAGNITUDE:
                lanes = sqrt(load(row, (SQUARED, start + x)))
            else:
                lanes = load(row, (quantity, start + x))
            store_within(out, (y, x), lanes)
