"""How many classes an image has."""

from collections.abc import Sequence

import numpy as np

from core.arrays import Floats1, Floats2
from core.clustering.lloyd import SAME, SUMMARY_POINTS, cluster, summary
from core.errors import Notice

MOST_CLASSES = 256
MOST_ESTIMATED = 12
MOST_WITHOUT_ELBOW = 8
SHARP_ELBOW = 2.0
LEAST_GAIN = 0.15  # of the error; luck in the starts gives less
EXPLAINED = 0.9


def estimate_k(planes: Floats2, weights: Floats1, noise: float = 0.0) -> int:
    """Choose k for weighted points, (dimensions, count), from how their k-means error falls.

    For points that were denoised, `noise` is what they had: finer structure is not believed.
    """
    few, mass = summary(planes, weights, SUMMARY_POINTS)
    fits = (cluster(few.T, k, mass, restarts=4) for k in range(1, MOST_ESTIMATED + 2))
    return elbow(
        [fit.error if fit.reach > SAME else 0.0 for fit in fits], mass.sum() * noise**2 / 4
    )


def elbow(errors: Sequence[float], unexplained: float = 0.0) -> int:
    """Choose k from the errors at k = 1, 2, ….

    It is the last k whose gain dwarfs all later ones, by more than on evenly spread values.
    A photograph often has none, and gets the fewest classes that explain most of its variance.
    """
    curve = np.array(errors)
    if not curve.all():
        return int(np.argmin(curve)) + 1
    gains = -np.diff(curve)
    relative = gains / -np.diff(np.arange(1, len(curve) + 1) ** -2.0)
    sharp = [
        k
        for k in range(2, len(curve))
        if relative[k - 2] > SHARP_ELBOW * relative[k - 1]
        and gains[k - 2]
        > max(SHARP_ELBOW * gains[k - 1 :].max(), LEAST_GAIN * (curve[k - 2] + unexplained))
    ]
    enough = int(np.count_nonzero(curve > (1 - EXPLAINED) * curve[0])) + 1
    return max(sharp, default=min(enough, MOST_WITHOUT_ELBOW))


def shortfall(found: int, wanted: int) -> list[Notice]:
    """Warn if there are fewer classes than were asked for."""
    detail = f"The image supports only {found} of the {wanted} classes that were asked for."
    return [Notice("fewer_classes", detail)] if 0 < found < wanted else []
