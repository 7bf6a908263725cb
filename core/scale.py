"""Solving at a reduced size, and bringing the answer back to full size."""

import math
from dataclasses import dataclass

import numpy as np

from core.arrays import Array, Floats3, Labels2, Mask2
from core.cues.color import fill_features
from core.image import Image
from core.regions.cells import cell_limits, cells_of
from core.regions.merging import absorb_strays
from core.regions.snapping import snap
from core.threads import over_bands

STRAY_CELLS = 4  # the area under which a detached part is no region of its own


@dataclass(frozen=True)
class Grid:
    """An image's features at the size that a method solves."""

    features: Floats3  # (channels, height, width); 0 where not valid
    valid: Mask2
    scale: float  # pixels of the image along one cell; 1 if it was not reduced

    @property
    def shape(self) -> tuple[int, int]:
        return self.valid.shape[0], self.valid.shape[1]


def reduced_shape(shape: tuple[int, int], max_nodes: int) -> tuple[int, int]:
    """Return the largest shape of the same proportions with at most `max_nodes` cells."""
    height, width = shape
    if height * width <= max_nodes:
        return shape
    rows = min(max(int(math.sqrt(max_nodes * height / width)), 1), max_nodes)
    return rows, min(max(round(rows * width / height), 1), max_nodes // rows)


def reduce(image: Image, max_nodes: int) -> Grid:
    """Average the valid pixels of each cell. A cell is valid if any of its pixels is."""
    shape = reduced_shape(image.shape, max_nodes)
    if shape == image.shape:
        return Grid(image.features(), image.validity, 1.0)
    cells = cells_of(image, shape)
    features, valid = np.empty((image.channels, *shape), np.float32), cells.counts > 0
    over_bands(fill_features, shape, cells.means, image.conversion, features)
    features[:, ~valid] = 0
    return Grid(features, valid, math.sqrt(math.prod(image.shape) / valid.size))


def enlarge_labels(labels: Labels2, image: Image, *, connected: bool = False) -> Labels2:
    """Bring labels back to full size, along the image's edges; none is lost and none invented.

    With `connected`, a label that was one 4-connected region stays one, unless pixels without
    data cut off a large or isolated part.
    """
    if labels.shape == image.shape:
        return labels
    coarse = np.require(labels, np.uint32, ("C", "W"))
    enlarged: Labels2 = _repeat_cells(coarse[None], image, 0)[0]
    snap(enlarged, coarse, image, connected)
    if connected and image.valid is not None:
        # A gap in the data that runs through a cell strands a few of its pixels on the far side.
        return absorb_strays(enlarged, image, STRAY_CELLS * enlarged.size // coarse.size)
    return enlarged


def enlarge_values(values: Floats3, image: Image) -> Floats3:
    """Bring a stack of maps back to full size, with NaN where the image has no data.

    Each pixel takes the value of its cell, so peaks and sums over the stack are kept.
    """
    enlarged = _repeat_cells(values.reshape(-1, *values.shape[-2:]), image, np.nan)
    return enlarged.reshape(*values.shape[:-2], *image.shape)


def _repeat_cells(maps: Array, image: Image, no_data: float) -> Array:
    rows, columns = (
        np.repeat(np.arange(cells), np.diff(cell_limits(pixels, cells)))
        for pixels, cells in zip(image.shape, maps.shape[1:], strict=True)
    )
    enlarged = np.empty((len(maps), *image.shape), maps.dtype)

    def fill(top: int, bottom: int) -> None:
        first, last = rows[top], rows[bottom - 1]
        for small, large in zip(maps, enlarged[:, top:bottom], strict=True):
            wide = small[first : last + 1].take(columns, axis=1)
            # With any other mode, NumPy writes through a buffer.
            wide.take(rows[top:bottom] - first, axis=0, out=large, mode="clip")
            if image.valid is not None:
                np.copyto(large, no_data, where=~image.valid[top:bottom], casting="unsafe")

    over_bands(fill, image.shape)
    return enlarged
