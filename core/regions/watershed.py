"""The basins of a relief: small closed regions whose borders hold every edge of the image."""

import numpy as np

from core.arrays import Floats2, Floats3, Labels1, Labels2, Mask2
from core.kernels import kernel
from core.regions.components import components
from core.regions.union_find import flatten, union
from core.threads import over_bands

STEP_COST = 0.5  # blur moves a ridge off a corner; a pixel's own value keeps it on the right side


def basins(relief: Floats2, planes: Floats3, valid: Mask2) -> Labels2:
    """Join each valid pixel to its lowest and most similar 4-neighbour."""
    drains = np.empty(valid.shape, np.uint32)
    over_bands(_find_drains, valid.shape, relief, planes, valid, drains)
    roots = np.arange(valid.size, dtype=np.uint32)
    _follow(drains.reshape(-1), roots)
    return components((roots.reshape(valid.shape) + 1) * valid)[0]


@kernel
def _find_drains(
    relief: Floats2, planes: Floats3, valid: Mask2, drains: Labels2, top: int, bottom: int
) -> None:
    height, width = valid.shape
    lowest, steps = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(top, bottom):
        for x in range(width):
            lowest[x], drains[y, x] = np.inf, y * width + x
        for dy, dx in ((-1, 0), (0, -1), (0, 1), (1, 0)):
            if not 0 <= y + dy < height:
                continue
            start, there, count = max(-dx, 0), max(dx, 0), width - abs(dx)
            for x in range(count):
                steps[x] = 0
            for plane in planes:
                own, other = plane[y, start:], plane[y + dy, there:]
                for x in range(count):
                    steps[x] += (own[x] - other[x]) * (own[x] - other[x])
            heights, best, drain = relief[y + dy, there:], lowest[start:], drains[y, start:]
            has_data, neighbour_has_data = valid[y, start:], valid[y + dy, there:]
            for x in range(count):
                cost = heights[x] + np.float32(STEP_COST) * np.sqrt(steps[x])
                lower = has_data[x] & neighbour_has_data[x] & (cost < best[x])
                best[x] = cost if lower else best[x]
                drain[x] = np.uint32((y + dy) * width + there + x) if lower else drain[x]


@kernel
def _follow(drains: Labels1, roots: Labels1) -> None:
    for pixel in range(len(drains)):
        union(roots, pixel, drains[pixel])
    flatten(roots)
