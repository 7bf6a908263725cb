"""Filling pixels without data, so that filters need no mask and its border is no edge.

Rows are taken in pieces of `LANES` pixels. Only a piece with a hole and with data near it is
filtered, so the work follows the length of the mask's border.
"""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Array, Bytes2, Floats1, Floats2, Mask2, Pixels
from core.cues.noise import spread_over
from core.edges.taps import TRUNCATE, gaussian_taps
from core.kernels import inline, kernel, step, uncounted
from core.lanes import LANES, fill, load, load_within, pack, store
from core.masks import blank
from core.threads import over_bands

DOWN, ACROSS = range(2)


class Sums(NamedTuple):
    """One row's weighted sums, filtered DOWN and then ACROSS too, between margins of zeros."""

    totals: Floats2  # of the pixels, channels interleaved
    weights: Floats2  # of the mask
    margin: int  # in pixels

    @classmethod
    def empty(cls, width: int, channels: int, reach: int) -> "Sums":
        margin = math.ceil(reach / LANES) * LANES
        length = width + LANES + 2 * margin
        totals = np.zeros((2, length * channels), np.float32)
        return cls(totals, np.zeros((2, length), np.float32), margin)


def filled(pixels: Pixels, valid: Mask2, reach: int) -> Pixels:
    """Give each hole within `reach` of data the Gaussian-weighted mean of that data.

    Holes must hold 0, as an `Image`'s do.
    """
    height, width, channels = pixels.shape
    out, taps = np.empty_like(pixels), gaussian_taps(reach / TRUNCATE, reach)
    raw = out.reshape(height, -1).view(np.uint8)
    if pixels.dtype == np.float32:
        values, offsets = _centred(pixels, valid)
    else:
        values, offsets = pixels, np.full(channels, 0.5, np.float32)  # which rounds

    def fill_band(top: int, bottom: int) -> None:
        out[top:bottom] = pixels[top:bottom]
        wanted, sums = _near_data(valid, reach, top, bottom), Sums.empty(width, channels, reach)
        _fill(values, valid, wanted, sums, taps, offsets, raw, top, bottom)

    over_bands(fill_band, (height, width // 4))  # light work, so fewer bands
    return out


def _centred(pixels: Pixels, valid: Mask2) -> tuple[Pixels, Floats1]:
    """Measure each channel from a value that occurs, so that a flat image stays exactly flat."""
    height, width, channels = pixels.shape
    places = np.append(spread_over(valid, 16), valid.argmax())
    middle = np.sort(pixels.reshape(-1, channels)[places], axis=0)[len(places) // 2]
    centred = pixels.reshape(height, -1) - np.tile(middle, width)
    blank(centred, valid)
    return centred.reshape(pixels.shape), middle


@kernel
def _fill(
    pixels: Pixels,
    valid: Mask2,
    wanted: Mask2,
    sums: Sums,
    taps: Floats1,
    offsets: Floats1,
    raw: Bytes2,
    top: int,
    bottom: int,
) -> None:
    height, width, channels = pixels.shape
    rows, out = pixels.reshape(height, width * channels), raw.view(pixels.dtype)
    for y in range(top, bottom):
        summed = 0  # the columns before this are filtered down, where they are needed
        for x in range(0, width, LANES):
            if wanted[y - top, x // LANES]:
                start, summed = max(summed, x - sums.margin), min(x + LANES + sums.margin, width)
                _sum_down(rows, y, (start, summed), taps, sums.totals, sums)
                _sum_down(valid, y, (start, summed), taps, sums.weights, sums)
                _sum_across(sums, x, taps)
                _write_means(sums, valid, offsets, y, x, out)


@kernel
def _near_data(valid: Mask2, reach: int, top: int, bottom: int) -> Mask2:
    """Mark the pieces of a band that have a hole, and data in some piece within reach."""
    height, width = valid.shape
    pieces, span = (width + LANES - 1) // LANES, (reach + LANES - 1) // LANES
    wanted = np.zeros((bottom - top, pieces), np.bool_)
    until = np.zeros(pieces + 2 * span, np.int64)  # the row at which data goes out of reach
    for y in range(top - 2 * reach, bottom):
        for piece in range(pieces if 0 <= y + reach < height else 0):
            if pack(load_within(valid, (y + reach, piece * LANES)) > 0):
                until[piece + span] = y + 2 * reach + 1
        for piece in range(pieces if y >= top else 0):
            if pack(load_within(valid, (y, piece * LANES)) < 1):
                for other in range(piece, piece + 2 * span + 1):
                    wanted[y - top, piece] |= y < until[other]
    return wanted


@uncounted
@step
def _sum_down(
    rows: Array, y: int, columns: tuple[int, int], taps: Floats1, line: Floats2, sums: Sums
) -> None:
    (start, stop), channels = columns, line.shape[1] // sums.weights.shape[1]
    for at in range(start * channels, stop * channels, LANES):
        total = fill(0)
        for row in range(max(y + 1 - len(taps), 0), min(y + len(taps), len(rows))):
            total += taps[abs(row - y)] * load_within(rows, (row, at))
        store(line, (DOWN, sums.margin * channels + at), total)


@uncounted
@step
def _sum_across(sums: Sums, x: int, taps: Floats1) -> None:
    for line in (sums.totals, sums.weights):
        channels = line.shape[1] // sums.weights.shape[1]
        for part in range(channels):
            at = (sums.margin + x) * channels + part * LANES
            total = taps[0] * load(line, (DOWN, at))
            for distance in range(1, len(taps)):
                left, right = at - distance * channels, at + distance * channels
                total += taps[distance] * (load(line, (DOWN, left)) + load(line, (DOWN, right)))
            store(line, (ACROSS, at), total)


@uncounted
@inline
def _write_means(sums: Sums, valid: Mask2, offsets: Floats1, y: int, x: int, out: Array) -> None:
    channels = len(offsets)
    for column in range(x, min(x + LANES, valid.shape[1])):
        at = sums.margin + column
        weight = sums.weights[ACROSS, at]
        if weight > 0 and not valid[y, column]:
            for channel in range(channels):
                mean = sums.totals[ACROSS, at * channels + channel] / weight
                out[y, column * channels + channel] = mean + offsets[channel]
