"""Maps averaged over ever larger neighbourhoods, and how fast they change there."""

from collections.abc import Iterator

import numpy as np

from core.arrays import Floats2, Floats3, Mask2
from core.edges.blur import blur
from core.kernels import kernel
from core.threads import over_bands

SIGMA = 1.1  # cells; octave n has cells of 2ⁿ pixels
REACH = 3


def pooled(planes: Floats3, valid: Mask2, last: int) -> Iterator[Floats3]:
    """Yield the local means of the valid pixels, at octaves 1 to `last`."""
    weights = None if valid.all() else valid[None].astype(np.float32)
    if weights is not None:
        planes = planes * weights
    for _ in range(last):
        planes = halved(planes)
        means = blur(planes, SIGMA, reach=REACH)
        if weights is not None:
            weights = halved(weights)
            means /= np.maximum(blur(weights, SIGMA, reach=REACH), 1e-30)
        yield means


def halved(planes: Floats3) -> Floats3:
    """Average blocks of 2×2. An odd last row or column counts twice."""
    count, height, width = planes.shape
    out = np.empty((count, (height + 1) // 2, (width + 1) // 2), np.float32)
    over_bands(_halve, (out.shape[1], count * out.shape[2]), planes, out)
    return out


def structure_tensor(planes: Floats3) -> Floats3:
    """Return (gx², gx·gy, gy²) summed over the planes: the squared change in every direction."""
    tensor = np.zeros((3, *planes.shape[1:]), np.float32)
    over_bands(_add_products, (planes.shape[1], planes[:, 0].size), planes, tensor)
    return tensor


def steepness(tensor: Floats3) -> Floats2:
    """Return the size of the gradient whose tensor this is."""
    return np.asarray(np.sqrt(tensor[0] + tensor[2]))


def enlarged(planes: Floats3, octave: int, shape: tuple[int, ...]) -> Floats3:
    """Interpolate an octave's planes linearly to a (height, width) map of pixels."""
    for axis, pixels in zip((2, 1), shape[::-1], strict=True):
        last = planes.shape[axis] - 1
        places = np.clip((np.arange(pixels) + 0.5) / 2**octave - 0.5, 0, last)
        before = places.astype(np.intp)
        shares = (places - before).astype(np.float32).reshape(-1, *[1] * (2 - axis))
        planes, after = (planes.take(at, axis, mode="clip") for at in (before, before + 1))
        after -= planes
        after *= shares
        planes += after
    return planes


@kernel
def _halve(planes: Floats3, out: Floats3, top: int, bottom: int) -> None:
    count, height, width = planes.shape
    for plane in range(count):
        for y in range(top, bottom):
            upper, lower = planes[plane, 2 * y], planes[plane, min(2 * y + 1, height - 1)]
            row = out[plane, y]
            for x in range(width // 2):
                total = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
                row[x] = np.float32(0.25) * total
            if width % 2:
                row[width // 2] = np.float32(0.5) * (upper[width - 1] + lower[width - 1])


@kernel
def _add_products(planes: Floats3, tensor: Floats3, top: int, bottom: int) -> None:
    count, height, width = planes.shape
    across, half = np.empty(width, np.float32), np.float32(0.5)
    for y in range(top, bottom):
        xx, xy, yy = tensor[0, y], tensor[1, y], tensor[2, y]
        for plane in range(count):
            row, right, inner = planes[plane, y], planes[plane, y, 2:], across[1:]
            for x in range(width - 2):
                inner[x] = right[x] - row[x]
            across[0] = row[min(1, width - 1)] - row[0]
            across[width - 1] = row[width - 1] - row[max(width - 2, 0)]
            above, below = planes[plane, max(y - 1, 0)], planes[plane, min(y + 1, height - 1)]
            for x in range(width):
                gx, gy = half * across[x], half * (below[x] - above[x])
                xx[x] += gx * gx
                xy[x] += gx * gy
                yy[x] += gy * gy
