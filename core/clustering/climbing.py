"""Climbing a kernel density estimate from every cell to its mode (Comaniciu and Meer, 2002)."""

import math
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Floats2, Floats3, Labels2, Longs1, Mask2
from core.clustering.nearest import first_above
from core.clustering.window import (
    EPANECHNIKOV,
    FAR,
    FUSED,
    GAUSSIAN,
    GAUSSIAN_REACH,
    WIDTH,
    Samples,
    Window,
    claim,
    mean_offset,
)
from core.kernels import inline, kernel, uncounted
from core.progress import report
from core.threads import bands, in_parallel, over_bands

LATTICE = 1.3  # shortcut radii between first starts
MOST_STEPS = 100
WORK_PER_REPORT = 5e8  # cells times the samples in their windows
MOST_REPORTS = 50


class Shortcuts(NamedTuple):
    """Lengths in bandwidths. Cells within a radius take a path's mode without climbing."""

    path: np.float32  # around each point of the path
    basin: np.float32  # around its end
    arrival: np.float32  # a shorter step ends a path


class Modes(NamedTuple):
    paths: Labels2  # each cell's path, from 1; 0 where there is no data
    ends: Floats2  # by path: the features of its mode


class Band(NamedTuple):
    """Rows whose paths claim no others, so that bands do not depend on each other."""

    top: int
    bottom: int
    ends: Floats2  # by path of this band, from 1: its mode in bandwidths
    started: Longs1  # one number: how many paths it has


def joint_modes(
    features: Floats3,
    valid: Mask2,
    spatial_bandwidth: float,
    range_bandwidth: float,
    shape: int,
    shortcuts: Shortcuts,
) -> Modes:
    """Find each cell's mode in position and colour."""
    channels, height, width = features.shape
    planes = np.empty((max(channels, FUSED), height, width + WIDTH), np.float32)
    paths, gaps = np.empty(valid.shape, np.uint32), np.empty(valid.shape, np.float32)
    gain, cell = np.float32(1 / range_bandwidth), np.float32(1 / spatial_bandwidth)
    over_bands(_lay_out, valid.shape, features, valid, gain, planes, paths, gaps)
    samples = Samples(planes.reshape(-1), len(planes), height, width, cell, shape)
    every_band = [
        Band(
            top,
            bottom,
            np.empty(((bottom - top) * width + 1, channels), np.float32),
            np.zeros(1, np.int64),
        )
        for top, bottom in bands(height, width)
    ]

    work = valid.size * min(4 * spatial_bandwidth**2, valid.size) * len(planes) / FUSED
    parts = min(math.ceil(work / WORK_PER_REPORT), MOST_REPORTS)
    # Starts on a lattice cover a smooth area with fewer paths than starts in reading order.
    lattice = int(LATTICE * max(shortcuts.path, shortcuts.basin) / cell) if cell else 0
    passes = [
        (pitch, part)
        for pitch in sorted({max(lattice, 1), 1}, reverse=True)
        for part in range(parts)
    ]
    for done, (pitch, part) in enumerate(passes):
        report(done / len(passes), "climbing to the modes")
        in_parallel(
            partial(_climb, samples, shortcuts, paths, gaps, pitch, part, parts), every_band
        )

    ends = [band.ends[1 : band.started[0] + 1] for band in every_band]
    earlier = accumulate(map(len, ends))
    in_parallel(lambda job: _renumber(paths, *job), zip(every_band[1:], earlier, strict=False))
    table = np.vstack([np.zeros((1, channels), np.float32), *ends])
    return Modes(paths, table * np.float32(range_bandwidth))


def range_modes(
    features: Floats3, valid: Mask2, bandwidth: float, shape: int, shortcuts: Shortcuts
) -> Modes:
    """Find each cell's mode in colour alone."""
    places = np.flatnonzero(valid)[np.argsort(features[0][valid], kind="stable")]
    paths = np.zeros(valid.shape, np.uint32)
    if not len(places):
        return Modes(paths, np.zeros((1, len(features)), np.float32))
    row = features.reshape(len(features), 1, -1).take(places, axis=2)
    found = joint_modes(row, np.ones(row.shape[1:], bool), np.inf, bandwidth, shape, shortcuts)
    paths.put(places, found.paths)
    return Modes(paths, found.ends)


@kernel
def _lay_out(
    features: Floats3,
    valid: Mask2,
    gain: np.float32,
    planes: Floats3,
    paths: Labels2,
    gaps: Floats2,
    top: int,
    bottom: int,
) -> None:
    """Fill the planes of `Samples`, and leave every cell without a path."""
    width = valid.shape[1]
    for y in range(top, bottom):
        for channel in range(len(planes)):
            for x in range(width if channel < len(features) else 0):
                planes[channel, y, x] = gain * features[channel, y, x]
            for x in range(width if channel < len(features) else 0, width + WIDTH):
                planes[channel, y, x] = FAR if channel == 0 else 0
        for x in range(width):
            planes[0, y, x] = planes[0, y, x] if valid[y, x] else np.float32(FAR)
        for x in range(width):
            paths[y, x], gaps[y, x] = 0, np.inf


@kernel
def _renumber(paths: Labels2, band: Band, earlier: int) -> None:
    cells = paths[band.top : band.bottom].reshape(-1)
    for cell in range(len(cells)):
        cells[cell] += np.uint32(earlier if cells[cell] else 0)


@kernel
def _climb(
    samples: Samples,
    shortcuts: Shortcuts,
    paths: Labels2,
    gaps: Floats2,
    pitch: int,
    part: int,
    parts: int,
    band: Band,
) -> None:
    """Follow a path from each cell of a lattice that has none, in one part of a band."""
    values, channels, height, width, cell, shape = samples
    span = float(2 * _reach(shape) / cell + 2)
    distances = np.empty(int(min(span, height)) * (int(min(span, width)) + WIDTH), np.float32)
    point, shift = np.empty(channels + 2, np.float32), np.empty(channels + 2, np.float32)
    path_bits, count = paths.view(np.float32), band.started[0]
    rows, columns = -(-(band.bottom - band.top) // pitch), -(-width // pitch)
    first, last = rows * columns * part // parts, rows * columns * (part + 1) // parts
    for row in range(first // columns, -(-last // columns)):
        for column in range(max(first - row * columns, 0), min(last - row * columns, columns)):
            y, x = band.top + row * pitch, column * pitch
            at = y * (width + WIDTH) + x
            if paths[y, x] or values[at] == np.float32(FAR):
                continue
            for channel in range(channels):
                point[channel] = values[channel * height * (width + WIDTH) + at]
            point[channels], point[channels + 1], count = x, y, count + 1
            path = np.int32(count).view(np.float32)
            _follow(samples, shortcuts, band, point, shift, distances, path, path_bits, gaps)
            paths[y, x], gaps[y, x] = count, 0
            for channel in range(band.ends.shape[1]):
                band.ends[count, channel] = point[channel]
    band.started[0] = count


@uncounted
@inline
def _follow(
    samples: Samples,
    shortcuts: Shortcuts,
    band: Band,
    point: Floats1,
    shift: Floats1,
    distances: Floats1,
    path: np.float32,
    paths: Floats2,
    gaps: Floats2,
) -> None:
    """Move `point` to its mode, claiming cells on the way."""
    values, channels, height, width, cell, shape = samples
    for steps in range(MOST_STEPS):
        window = _window_around(samples, point, _reach(shape))
        if shape == EPANECHNIKOV and channels == FUSED:
            # The usual case, compiled apart with its constants.
            usual = Samples(values, FUSED, height, width, cell, shape)
            weighed = mean_offset(usual, EPANECHNIKOV, window, point, distances, shift)
        else:
            weighed = mean_offset(samples, shape, window, point, distances, shift)
        y = point[channels + 1]
        arrived = not weighed or _move(point, shift, cell) < shortcuts.arrival**2
        radius = max(shortcuts.path, shortcuts.basin) if arrived else shortcuts.path
        # Even with no shortcut, a path in colour alone owns the cells of its first colour.
        if radius > 0 or (steps == 0 and cell == 0):
            rows = _cells_within(y, radius / cell, band.top, band.bottom) if cell else (0, 1)
            limit = max(radius * radius, np.float32(1e-30))
            claim(window, distances, rows, limit, path, paths, gaps)
        if arrived:
            return


@inline
def _reach(shape: int) -> np.float32:
    return np.float32(GAUSSIAN_REACH if shape == GAUSSIAN else 1)


@inline
def _window_around(samples: Samples, point: Floats1, reach: np.float32) -> Window:
    values, channels, height, width, cell, _ = samples
    if cell == 0:
        left = first_above(values, width, np.float64(point[0]) - reach)
        return Window(0, 1, left, first_above(values, width, np.float64(point[0]) + reach))
    left, right = _cells_within(point[channels], reach / cell, 0, width)
    top, bottom = _cells_within(point[channels + 1], reach / cell, 0, height)
    return Window(top, bottom, left, right)


@inline
def _cells_within(centre: np.float32, radius: np.float32, low: int, high: int) -> tuple[int, int]:
    return max(int(np.floor(centre - radius)) + 1, low), min(int(np.ceil(centre + radius)), high)


@inline
def _move(point: Floats1, shift: Floats1, cell: np.float32) -> np.float32:
    """Add the shift to the point; return its squared length in bandwidths."""
    length = np.float32(0)
    for axis in range(len(point)):
        point[axis] += shift[axis]
        along = shift[axis] * cell if axis >= len(point) - 2 else shift[axis]
        length += along * along
    return length
