"""Cracks, the sides that pixels of different regions share, and what changes across them."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Floats2, Floats3, Labels2
from core.kernels import kernel, step

WINDOW = 2  # pixels around a crack that give its direction


class Cracks(NamedTuple):
    pairs: Labels2  # (count, 2): the label left of or above each crack, and the other
    places: Floats2  # (count, 2): y and x
    normals: Floats2  # (count, 2): the unit vector across the border there, as y and x

    def across(self, tensor: Floats3, octave: int) -> Floats1:
        """Return the slope across each crack, from the structure tensor of a pyramid's octave."""
        slopes = np.empty(len(self.pairs), np.float32)
        _project(self, tensor, 0.5**octave, slopes)
        return slopes

    def jumps(self, planes: Floats3) -> Floats1:
        """Return how far apart the values of each crack's two pixels are."""
        flat, strides = planes.reshape(len(planes), -1), np.array([planes.shape[2], 1])
        one, other = (side(self.places).astype(np.intp) @ strides for side in (np.floor, np.ceil))
        return np.asarray(np.linalg.norm(flat.take(one, 1) - flat.take(other, 1), axis=0))


def cracks_of(labels: Labels2) -> Cracks:
    """List the cracks between labels other than 0."""
    most = sum(np.count_nonzero(np.diff(labels, axis=axis)) for axis in (0, 1))
    cracks = Cracks(np.empty((most, 2), np.uint32), *np.empty((2, most, 2), np.float32))
    count = _list_cracks(labels, np.pad(labels, WINDOW, "edge"), cracks)
    return Cracks(cracks.pairs[:count], cracks.places[:count], cracks.normals[:count])


@step
def normal_at(padded: Labels2, y: int, x: int, dy: int, dx: int) -> tuple[float, float]:
    """Point from the pixels of one region near a crack towards those of the other."""
    one, other = padded[y + WINDOW, x + WINDOW], padded[y + dy + WINDOW, x + dx + WINDOW]
    down, right = dy, dx
    for row in range(dy, 2 * WINDOW + 1):
        line = padded[y + row, x + dx :]
        for column in range(2 * WINDOW + 1 - dx):
            # In half pixels from the crack. A square window would bend diagonal normals.
            below, beside = 2 * (row - WINDOW) - dy, 2 * (column - WINDOW) + dx
            if below * below + beside * beside <= (2 * WINDOW) ** 2 + 1:
                side = int(line[column] == other) - int(line[column] == one)
                down, right = down + side * below, right + side * beside
    length = np.sqrt(down * down + right * right)
    return (down / length, right / length) if length else (float(dy), float(dx))


@kernel
def _list_cracks(labels: Labels2, padded: Labels2, cracks: Cracks) -> int:
    pairs, places, normals = cracks
    height, width = labels.shape
    count = 0
    for y in range(height):
        for dy, dx in ((0, 1), (1, 0)):
            row, following = labels[y], labels[min(y + dy, height - 1), dx:]
            for x in range(width - dx):
                if row[x] != following[x] and row[x] and following[x]:
                    pairs[count, 0], pairs[count, 1] = row[x], following[x]
                    places[count, 0], places[count, 1] = y + dy / 2, x + dx / 2
                    normals[count, 0], normals[count, 1] = normal_at(padded, y, x, dy, dx)
                    count += 1
    return count


@kernel
def _project(cracks: Cracks, tensor: Floats3, zoom: float, slopes: Floats1) -> None:
    _, height, width = tensor.shape
    for crack in range(len(slopes)):
        y = max((cracks.places[crack, 0] + 0.5) * zoom - 0.5, 0.0)
        x = max((cracks.places[crack, 1] + 0.5) * zoom - 0.5, 0.0)
        top, left = np.uint32(y), np.uint32(x)
        bottom, right = np.uint32(min(y + 1, height - 1)), np.uint32(min(x + 1, width - 1))
        ny, nx = cracks.normals[crack, 0], cracks.normals[crack, 1]
        total = 0.0
        for part, weight in enumerate((nx * nx, (nx + nx) * ny, ny * ny)):
            upper, lower = tensor[part, top, left], tensor[part, bottom, left]
            upper += (x - left) * (tensor[part, top, right] - upper)
            lower += (x - left) * (tensor[part, bottom, right] - lower)
            total += weight * (upper + (y - top) * (lower - upper))
        slopes[crack] = np.sqrt(max(total, 0.0))
