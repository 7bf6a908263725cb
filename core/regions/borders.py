"""Where labels meet."""

import numpy as np

from core.arrays import Labels2, Mask2
from core.kernels import inline, uncounted


def boundaries(labels: Labels2, valid: Mask2 | None) -> Mask2:
    """Mark lines one pixel wide: pixels whose neighbour to the right or below has another label.

    The border of pixels without data is not marked.
    """
    marked = np.zeros(labels.shape, np.bool_)
    for here, there in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        differs = labels[here] != labels[there]
        marked[here] |= differs if valid is None else differs & valid[here] & valid[there]
    return marked


def rims(labels: Labels2) -> Mask2:
    """Mark the outermost pixels of every region: those beside another label or the frame."""
    marked = np.ones(labels.shape, np.bool_)
    across, down = labels[1:-1, 1:] != labels[1:-1, :-1], labels[1:, 1:-1] != labels[:-1, 1:-1]
    marked[1:-1, 1:-1] = across[:, 1:] | across[:, :-1] | down[1:] | down[:-1]
    return marked


@uncounted
@inline
def label_at(labels: Labels2, y: int, x: int) -> int:
    """Return a pixel's label, or 0 outside the map."""
    height, width = labels.shape
    return labels[np.uint64(y), np.uint64(x)] if 0 <= y < height and 0 <= x < width else 0
