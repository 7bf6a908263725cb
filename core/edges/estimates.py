"""Choosing the blur and the thresholds from the image."""

import numpy as np

from core.arrays import Array
from core.image import Image

HIGH_OVER_LOW = 2.5


def estimate_sigma(image: Image) -> float:
    return 2.0


def estimate_high(magnitudes: Array, peak: float) -> float:
    return max(0.4 * peak, 4 * float(np.median(magnitudes)))
