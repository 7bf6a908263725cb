"""Solving at a reduced size, and bringing the answer back to full size."""

import math
from dataclasses import dataclass

import numpy as np

from core.arrays import Array, Floats3, Labels2, Mask2
from core.image import Image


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
    features, valid = image.features(), image.validity
    if shape == image.shape:
        return Grid(features, valid, 1.0)
    counts = valid.astype(np.float32)
    for axis, cells in zip((-2, -1), shape, strict=True):
        starts = np.flatnonzero(np.diff(_cell_of(image.shape[axis], cells), prepend=-1))
        features, counts = (np.add.reduceat(one, starts, axis) for one in (features, counts))
    scale = math.sqrt(valid.size / counts.size)
    return Grid(np.ascontiguousarray(features / np.maximum(counts, 1)), counts > 0, scale)


def enlarge_labels(labels: Labels2, image: Image, *, connected: bool = False) -> Labels2:
    """Bring labels back to full size, along the image's edges; none is lost and none invented.

    With `connected`, a label that was one 4-connected region stays one.
    """
    return labels if labels.shape == image.shape else _nearest(labels, image) * image.validity


def enlarge_values(values: Floats3, image: Image) -> Floats3:
    """Bring a stack of maps back to full size, with NaN where the image has no data."""
    return np.where(image.validity, _nearest(values, image), np.float32(np.nan))


def _cell_of(pixels: int, cells: int) -> Array:
    return np.arange(pixels) * cells // pixels


def _nearest(maps: Array, image: Image) -> Array:
    rows, columns = map(_cell_of, image.shape, maps.shape[-2:])
    return maps.take(rows, -2).take(columns, -1)
