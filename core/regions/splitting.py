"""Parting objects that touch, at the necks between them.

A watershed of the distance to the border: each object is a hill, and a neck is a pass.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Labels1, Longs1, Mask1
from core.edges.blur import blur
from core.kernels import inline, kernel
from core.regions.components import connect
from core.regions.distance import depths
from core.regions.runs import Runs, runs_of
from core.regions.union_find import find

SMOOTHING = 1.0  # pixels; it flattens the ripples that a jagged outline leaves along a ridge
SHALLOWEST_NECK = 0.25  # pixels by which a neck's half-width is less than the smaller radius


class Terrain(NamedTuple):
    """Flat maps, by pixel."""

    objects: Labels1
    depths: Floats1
    peaks: Labels1  # disjoint sets, each rooted at its deepest pixel
    width: int


def split_touching(parts: Runs, chosen: Mask1, distance: float) -> tuple[Runs, Labels1]:
    """Cut the `chosen` connected parts between centres that are at least `distance` apart.

    Return the pieces, and the table, piece → its part.
    """
    objects = parts.relabelled(np.arange(len(chosen), dtype=np.uint32) * chosen)
    labels = objects.painted()
    smooth = blur(depths(objects, labels)[None], SMOOTHING)[0].ravel()

    inside = np.flatnonzero(labels)
    levels = smooth[inside]
    # NumPy sorts 16-bit keys in linear time.
    keys = (65_535 * (1 - levels / levels.max(initial=1))).astype(np.uint16)
    order = inside[np.argsort(keys, kind="stable")]
    peaks = np.full(labels.size, labels.size, np.uint32)
    _flood(Terrain(labels.ravel(), smooth, peaks, labels.shape[1]), order, distance)

    # For now a piece is named for its peak, above the labels of the parts that stay whole.
    named = parts.painted()
    named.ravel()[inside] = peaks[inside] + len(chosen)
    pieces, owners = connect(runs_of(named))
    cut = owners >= len(chosen)
    owners[cut] = labels.ravel()[owners[cut] - len(chosen)]
    return pieces, owners


@kernel
def _flood(terrain: Terrain, order: Longs1, distance: float) -> None:
    """Visit pixels from the deepest down. Each joins a hill that it touches, or starts one."""
    objects, depths, peaks, width = terrain
    for pixel in order:
        x, hill = pixel % width, pixel
        peaks[pixel] = pixel
        for near in (pixel - width, pixel - (x > 0), pixel + (x < width - 1), pixel + width):
            if near == pixel or not 0 <= near < len(peaks) or peaks[near] == len(peaks):
                continue
            other = find(peaks, near)
            if objects[near] != objects[pixel] or other == hill:
                continue
            if hill == pixel:
                hill = other
            elif _are_one(terrain, hill, other, depths[pixel], distance):
                hill, lower = (hill, other) if depths[hill] >= depths[other] else (other, hill)
                peaks[lower] = hill
            elif _power(terrain, other, pixel) < _power(terrain, hill, pixel):
                hill = other
        peaks[pixel] = hill
    for pixel in order:
        peaks[pixel] = find(peaks, pixel)


@inline
def _are_one(terrain: Terrain, first: int, second: int, level: float, distance: float) -> bool:
    prominence = min(terrain.depths[first], terrain.depths[second]) - level
    return prominence < SHALLOWEST_NECK or _gap_squared(terrain, first, second) < distance**2


@inline
def _power(terrain: Terrain, peak: int, pixel: int) -> float:
    """Two discs have equal power on the straight line through the points where they cross."""
    return _gap_squared(terrain, peak, pixel) - terrain.depths[peak] ** 2


@inline
def _gap_squared(terrain: Terrain, first: int, second: int) -> int:
    (y, x), (v, u) = divmod(first, terrain.width), divmod(second, terrain.width)
    return (y - v) ** 2 + (x - u) ** 2
