"""Parting objects that touch, at the necks and seams between them.

A watershed of the distance to the border: each object is a hill, and a neck is a pass. Where
the image fades toward the background along a seam, the land is lowered too.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Floats2, Floats3, Labels1, Labels2, Longs1, Mask1
from core.edges.blur import blur
from core.image import Image
from core.kernels import inline, kernel, uncounted
from core.regions.components import connect
from core.regions.distance import depths
from core.regions.means import means_of
from core.regions.rejoining import rejoined
from core.regions.runs import Runs, runs_of
from core.regions.union_find import find

SMOOTHING = 1.0  # pixels; it flattens the ripples that a jagged outline leaves along a ridge
SHALLOWEST_PASS = 0.5  # pixels below the lower peak
NEAREST_PEAKS = 0.7  # of the least distance between centres, which peaks miss a little
SEAM_WIDTH = 0.4  # σ, in mean depths; the mean depth of a disc is a third of its radius
WIDEST_SEAM = 8.0  # pixels
SEAM_POWER = 3


class Terrain(NamedTuple):
    """Flat maps, by pixel."""

    objects: Labels1
    depths: Floats1
    heights: Floats1
    peaks: Labels1  # disjoint sets, each rooted at its highest pixel
    width: int


def split_touching(
    parts: Runs, is_background: Mask1, image: Image, distance: float
) -> tuple[Runs, Labels1]:
    """Cut connected parts, but not the background, between centres at least `distance` apart.

    Return the pieces, and the table, piece → its part.
    """
    count = len(is_background)
    objects = parts.relabelled(np.arange(count, dtype=np.uint32) * ~is_background)
    labels = objects.painted()
    inside = np.flatnonzero(labels)
    if not len(inside):
        return parts, np.arange(count, dtype=np.uint32)

    depth = heights = blur(depths(objects, labels), SMOOTHING)
    ground = parts._replace(labels=(is_background[parts.labels] & (parts.labels > 0)).astype("u4"))
    if ground.highest:
        contrast = _contrast(image.features(), ground)
        sigma = min(SEAM_WIDTH * float(depth.ravel()[inside].mean()), WIDEST_SEAM)
        heights = depth * _seams(objects, labels, contrast, sigma)

    peaks = np.full(labels.size, labels.size, np.uint32)
    terrain = Terrain(labels.ravel(), depth.ravel(), heights.ravel(), peaks, labels.shape[1])
    _flood(terrain, _highest_first(terrain.heights, inside), NEAREST_PEAKS * distance)

    # For now a piece is named for its peak, above the labels of the parts that stay whole.
    named = parts.painted()
    named.ravel()[inside] = peaks[inside] + count
    pieces, owners = connect(runs_of(named))
    cut = owners >= count
    owners[cut] = labels.ravel()[owners[cut] - count]
    return pieces.relabelled(rejoined(pieces, owners, distance)), owners


def _contrast(features: Floats3, ground: Runs) -> Floats2:
    """Return each pixel's distance from the mean colour of label 1, the background."""
    squares = np.zeros(ground.shape, np.float32)
    for plane, level in zip(features, means_of(ground, features)[1], strict=True):
        squares += np.square(plane - np.float32(level))
    return np.sqrt(squares, out=squares)


def _seams(objects: Runs, labels: Labels2, contrast: Floats2, sigma: float) -> Floats2:
    """Return 1 where the contrast is even, and less along a line that is fainter than its sides."""
    usual = means_of(objects, contrast[None])[:, 0].astype(np.float32)
    usual[usual == 0] = np.inf
    relative: Floats2 = np.divide(contrast, usual[labels])
    near, far = (blur(relative, width, labels > 0) for width in (sigma, 3 * sigma))
    floor = np.float32(0.01)
    return ((near + floor) / (far + floor)) ** SEAM_POWER


def _highest_first(heights: Floats1, pixels: Longs1) -> Longs1:
    # NumPy sorts 16-bit keys in linear time.
    levels = np.sqrt(heights[pixels])
    keys = (65_535 * (1 - levels / levels.max())).astype(np.uint16)
    return pixels[np.argsort(keys, kind="stable")]


@kernel
def _flood(terrain: Terrain, order: Longs1, distance: float) -> None:
    """Visit pixels from the highest down. Each joins a hill that it touches, or starts one."""
    objects, _, heights, peaks, width = terrain
    for pixel in order:
        x, hill = pixel % width, pixel
        for near in (pixel - width, pixel - (x > 0), pixel + (x < width - 1), pixel + width):
            visited = 0 <= near < len(peaks) and peaks[near] < len(peaks)
            if not visited or objects[near] != objects[pixel]:
                continue
            other = find(peaks, near)
            if hill in (pixel, other):
                hill = other
            elif _are_one(terrain, hill, other, heights[pixel], distance):
                hill, lower = (hill, other) if heights[hill] >= heights[other] else (other, hill)
                peaks[lower] = hill
            elif _power(terrain, other, pixel) < _power(terrain, hill, pixel):
                hill = other
        peaks[pixel] = hill
    for pixel in order:
        peaks[pixel] = find(peaks, pixel)


@uncounted
@inline
def _are_one(terrain: Terrain, first: int, second: int, level: float, distance: float) -> bool:
    lower = first if terrain.heights[first] < terrain.heights[second] else second
    drop = (1 - level / terrain.heights[lower]) * terrain.depths[lower]
    return bool(drop < SHALLOWEST_PASS or _gap_squared(terrain, first, second) < distance**2)


@uncounted
@inline
def _power(terrain: Terrain, peak: int, pixel: int) -> float:
    """Two discs have equal power on the straight line through the points where they cross."""
    return float(_gap_squared(terrain, peak, pixel) - terrain.depths[peak] ** 2)


@uncounted
@inline
def _gap_squared(terrain: Terrain, first: int, second: int) -> int:
    (y, x), (v, u) = divmod(first, terrain.width), divmod(second, terrain.width)
    return (y - v) ** 2 + (x - u) ** 2
