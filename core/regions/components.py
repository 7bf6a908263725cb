"""The 4-connected parts of a label map."""

import numpy as np
from scipy import ndimage

from core.arrays import Labels2


def components(labels: Labels2) -> tuple[Labels2, int]:
    """Give each connected part its own label, in order of first pixel; return the count too."""
    height, width = labels.shape
    joined = np.zeros((2 * height - 1, 2 * width - 1), np.bool_)
    joined[::2, ::2] = labels > 0
    joined[1::2, ::2] = (labels[1:] == labels[:-1]) & (labels[1:] > 0)
    joined[::2, 1::2] = (labels[:, 1:] == labels[:, :-1]) & (labels[:, 1:] > 0)
    parts, count = ndimage.label(joined)
    return parts[::2, ::2].astype(np.uint32), count
