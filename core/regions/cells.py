"""An image divided into a grid of cells, each a rectangle of whole pixels."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats2, Floats3, Longs1, Pixels
from core.image import Image
from core.kernels import kernel
from core.threads import bands, in_parallel


class Cells(NamedTuple):
    tops: Longs1  # where each row of cells starts, and last the image's height
    lefts: Longs1
    counts: Floats2  # pixels with data
    means: Floats3  # (rows, columns, channels), in the units of the pixels
    variances: Floats2  # summed over channels

    def bands(self) -> list[tuple[int, int]]:
        """Divide the rows of cells into (first, last + 1) bands, for threads."""
        rows = len(self.counts)
        return bands(rows, int(self.tops[-1] * self.lefts[-1]) // rows)


def cell_limits(pixels: int, cells: int) -> Longs1:
    """Return where each cell starts along one axis, and where the last one ends."""
    return -(-np.arange(cells + 1, dtype=np.int64) * pixels // cells)


def cells_of(image: Image, shape: tuple[int, ...]) -> Cells:
    """Measure the pixels with data in each cell of a grid of this shape."""
    tops, lefts = map(cell_limits, image.shape, shape)

    def measured(pixels: Pixels, counts: Floats2) -> Cells:
        means = np.empty((*shape, pixels.shape[2]), np.float32)
        cells = Cells(tops, lefts, counts, means, np.empty(shape, np.float32))
        in_parallel(lambda band: _measure(pixels, cells, *band), cells.bands())
        return cells

    if image.valid is None:
        counts = np.outer(np.diff(tops), np.diff(lefts)).astype(np.float32)
    else:
        ones = image.valid.view(np.uint8)[..., None]
        counts = measured(ones, np.ones(shape, np.float32)).means.reshape(shape)
    return measured(image.pixels, counts)


@kernel
def _measure(pixels: Pixels, cells: Cells, first: int, last: int) -> None:
    _, width, channels = pixels.shape
    sums, squares = np.empty(width * channels), np.empty(width * channels)
    for row in range(first, last):
        # Down the columns first, which vectorises; pixels without data hold 0.
        for index in range(len(sums)):
            sums[index] = squares[index] = 0.0
        for y in range(cells.tops[row], cells.tops[row + 1]):
            values = pixels[y].reshape(-1)
            for index in range(len(sums)):
                value = np.float64(values[index])
                sums[index] += value
                squares[index] += value * value

        for column in range(len(cells.lefts) - 1):
            count, variance = max(np.float64(cells.counts[row, column]), 1.0), 0.0
            for channel in range(channels):
                total = total_square = 0.0
                for x in range(cells.lefts[column], cells.lefts[column + 1]):
                    at = np.uint64(x * channels + channel)
                    total += sums[at]
                    total_square += squares[at]
                cells.means[row, column, channel] = total / count
                variance += total_square / count - (total / count) ** 2
            cells.variances[row, column] = max(variance, 0.0)
