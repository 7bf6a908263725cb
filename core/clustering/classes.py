"""How many classes an image has."""

from collections.abc import Sequence

import numpy as np

from core.arrays import Floats1, Floats2
from core.clustering.histogram import Histogram, optimal_divisions
from core.clustering.lloyd import falling_errors
from core.clustering.space import SIZE
from core.errors import Notice

MOST_CLASSES = 256
MOST_ESTIMATED = 12
MOST_EXACT_LEVELS = 4096
MOST_WITHOUT_ELBOW = 8
SHARP_ELBOW = 5.0  # halving every class of pure noise gives 3.7
SHARP_FIRST_ELBOW = 11.0  # halving evenly spread values gives 5.4
LEAST_GAIN = 0.15  # of the error; luck in the starts gives less
EXPLAINED = 0.9


def estimate_k(planes: Floats2, weights: Floats1, noise: float = 0.0) -> int:
    """Choose k for weighted points, (dimensions, count), from how their k-means error falls.

    For points that were denoised, `noise` is what they had: finer structure is not believed.
    """
    errors = falling_errors(planes, weights, MOST_ESTIMATED + 1)
    return _elbow(errors, weights.sum() * noise**2 / 4)


def estimate_intervals(bins: Histogram) -> int:
    """Choose k for one channel: from its exact errors, where it has few enough levels."""
    if len(bins.means) > MOST_EXACT_LEVELS:
        points = (bins.means - bins.means[0]) * (SIZE / np.ptp(bins.means))
        return estimate_k(points[None].astype(np.float32), bins.counts.astype(np.float32))
    most = min(len(bins.means) - 1, MOST_ESTIMATED + 1)
    errors = [bins.classes(one)[1] for one in optimal_divisions(bins.means, bins.counts, most)]
    return _elbow([*errors, 0.0][: MOST_ESTIMATED + 1])


def _elbow(errors: Sequence[float], unexplained: float = 0.0) -> int:
    """Choose k from the errors at k = 1, 2, ….

    It is the last k whose gain dwarfs all later ones.
    A photograph often has none, and gets the fewest classes that explain most of its variance.
    """
    curve = np.array(errors)
    if not curve.all():
        return min(int(np.argmin(curve)) + 1, MOST_ESTIMATED)
    gains = -np.diff(curve)
    sharp = [
        k
        for k in range(2, len(curve))
        if gains[k - 2] > SHARP_ELBOW * gains[k - 1 :].max()
        and gains[k - 2] > LEAST_GAIN * (curve[k - 2] + unexplained)
        and (k > 2 or gains[0] > SHARP_FIRST_ELBOW * gains[1])
    ]
    enough = int(np.count_nonzero(curve > (1 - EXPLAINED) * curve[0])) + 1
    return max(sharp, default=min(enough, MOST_WITHOUT_ELBOW))


def shortfall(found: int, wanted: int) -> list[Notice]:
    """Warn if there are fewer classes than were asked for."""
    detail = f"The image supports only {found} of the {wanted} classes that were asked for."
    return [Notice("fewer_classes", detail)] if 0 < found < wanted else []
