"""An image of nuclei with its true labels, and the score of an attempt to find them."""

from pathlib import Path

import numpy as np
import tifffile

from core.arrays import Array


def read_nuclei(folder: Path) -> tuple[Array, Array]:
    image, truth = (
        tifffile.imread(folder / "microscopy" / name) for name in ("img2d.tif", "mask2d.tif")
    )
    return image, truth


def matches(labels: Array, truth: Array) -> int:
    """Count the true objects that some label overlaps by more than half of their union."""
    shared = np.zeros((int(truth.max()) + 1, int(labels.max()) + 1))
    np.add.at(shared, (truth, labels), 1)
    union = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
    return int(np.count_nonzero((2 * shared > union)[1:, 1:]))
