"""Climbing a kernel density estimate from every cell to its mode (Comaniciu and Meer, 2002)."""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Floats2, Floats3, Ints1, Mask2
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
from core.kernels import inline, kernel
from core.progress import report
from core.threads import bands, in_parallel

ARRIVED = 0.01  # bandwidths; a shorter step ends a path
MOST_STEPS = 100
WORK_PER_REPORT = 1e8  # cells times the samples in their windows
MOST_REPORTS = 50


class Shortcuts(NamedTuple):
    """The radii, in bandwidths, within which cells take a path's mode without climbing."""

    path: np.float32  # around each point of the path
    basin: np.float32  # around its end


class Paths(NamedTuple):
    """A path has the number of the cell that it starts from, in the padded plane."""

    owners: Ints1  # each cell's path; −1 until it has one
    gaps: Floats1  # its squared distance from that path
    ends: Floats2  # by path: the channels of its mode


def joint_modes(
    features: Floats3,
    valid: Mask2,
    spatial_bandwidth: float,
    range_bandwidth: float,
    shape: int,
    shortcuts: Shortcuts,
) -> Floats3:
    """Return the features of each cell's mode in position and colour; 0 where there is no data."""
    channels, height, width = features.shape
    planes = np.zeros((max(channels, FUSED), height, width + WIDTH), np.float32)
    np.multiply(features, np.float32(1 / range_bandwidth), out=planes[:channels, :, :width])
    planes[0, :, width:] = planes[0, :, :width][~valid] = FAR
    cell = np.float32(1 / spatial_bandwidth)
    samples = Samples(planes.reshape(-1), len(planes), height, width, cell, shape)
    size = planes[0].size
    paths = Paths(
        np.full(size, -1, np.int32),
        np.full(size, np.inf, np.float32),
        np.empty((size, channels), np.float32),
    )

    # A path claims cells of its own band only, so bands do not depend on each other.
    limits = bands(height, width)
    work = valid.size * min(4 * spatial_bandwidth**2, valid.size) * len(planes) / FUSED
    parts = min(math.ceil(work / WORK_PER_REPORT), MOST_REPORTS)
    for part in range(parts):
        report(part / parts, "climbing to the modes")
        jobs = [(samples, shortcuts, paths, part, parts, *band) for band in limits]
        in_parallel(lambda job: _climb(*job), jobs)
    modes = np.empty_like(features)
    in_parallel(lambda band: _look_up(paths, np.float32(range_bandwidth), modes, *band), limits)
    return modes


def range_modes(
    features: Floats3, valid: Mask2, bandwidth: float, shape: int, shortcuts: Shortcuts
) -> Floats3:
    """Return the features of each cell's mode in colour alone; 0 where there is no data."""
    modes = np.zeros_like(features)
    if valid.any():
        places = np.flatnonzero(valid)[np.argsort(features[0][valid], kind="stable")]
        row = features.reshape(len(features), 1, -1).take(places, axis=2)
        found = joint_modes(row, np.ones(row.shape[1:], bool), np.inf, bandwidth, shape, shortcuts)
        modes.reshape(len(features), -1)[:, places] = found[:, 0]
    return modes


@kernel
def _climb(
    samples: Samples,
    shortcuts: Shortcuts,
    paths: Paths,
    part: int,
    parts: int,
    top: int,
    bottom: int,
) -> None:
    """Follow a path from each cell, in one part of a band, that has none yet."""
    values, channels, height, width, cell, shape = samples
    owners, gaps, ends = paths
    owner_bits = owners.view(np.float32)
    stride, reach = width + WIDTH, np.float32(GAUSSIAN_REACH if shape == GAUSSIAN else 1)
    span = float(2 * reach / cell + 2)
    distances = np.empty(int(min(span, height)) * (int(min(span, width)) + WIDTH), np.float32)
    point, shift = np.empty(channels + 2, np.float32), np.empty(channels + 2, np.float32)
    # Even with no shortcut, a path owns the cells that coincide with its start.
    start_limit = max(shortcuts.path**2, np.float32(1e-30))
    cells = (bottom - top) * stride
    for start in range(
        top * stride + cells * part // parts, top * stride + cells * (part + 1) // parts
    ):
        if owners[start] >= 0 or values[start] == np.float32(FAR):
            continue
        for channel in range(channels):
            point[channel] = values[channel * height * stride + start]
        point[channels], point[channels + 1] = start % stride, start // stride
        path = np.int32(start).view(np.float32)
        for steps in range(MOST_STEPS):
            window = _window_around(samples, point, reach)
            if shape == EPANECHNIKOV and channels == FUSED:
                # The usual case, compiled apart with its constants.
                usual = Samples(values, FUSED, height, width, cell, shape)
                weighed = mean_offset(usual, EPANECHNIKOV, window, point, distances, shift)
            else:
                weighed = mean_offset(samples, shape, window, point, distances, shift)
            y = point[channels + 1]
            arrived = not weighed or _move(point, shift, cell) < np.float32(ARRIVED**2)
            radius = max(shortcuts.path, shortcuts.basin) if arrived else shortcuts.path
            if radius > 0 or (steps == 0 and cell == 0):
                first, last = _cells_within(y, radius / cell, top, bottom) if cell else (0, 1)
                limit = max(radius * radius, start_limit)
                claim(window, distances, (first, last), stride, limit, path, owner_bits, gaps)
            if arrived:
                break
        owners[start], gaps[start] = start, 0
        for channel in range(ends.shape[1]):
            ends[start, channel] = point[channel]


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


@kernel
def _look_up(paths: Paths, bandwidth: np.float32, modes: Floats3, top: int, bottom: int) -> None:
    channels, _, width = modes.shape
    for y in range(top, bottom):
        for x in range(width):
            path = paths.owners[y * (width + WIDTH) + x]
            for channel in range(channels):
                modes[channel, y, x] = paths.ends[path, channel] * bandwidth if path >= 0 else 0
