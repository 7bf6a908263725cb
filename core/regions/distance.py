"""The exact Euclidean distance transform of a label map (Felzenszwalb and Huttenlocher 2012)."""

import numpy as np

from core.arrays import Doubles1, Floats1, Floats2, Labels2, Longs1
from core.kernels import kernel, step, uncounted
from core.regions.runs import Runs
from core.threads import over_bands


def depths(runs: Runs, labels: Labels2) -> Floats2:
    """Return each pixel's distance to the nearest one of another label; 0 where the label is 0.

    The frame is no border. `runs` and `labels` are the same map.
    """
    found = np.empty(labels.shape, np.float32)
    _down_columns(labels, found)
    over_bands(_along_rows, labels.shape, runs, found)
    return found


@kernel
def _down_columns(labels: Labels2, found: Floats2) -> None:
    height, width = labels.shape
    for x in range(width):
        found[0, x] = height + width
    for y in range(1, height):
        for x in range(width):
            found[y, x] = found[y - 1, x] + 1 if labels[y, x] == labels[y - 1, x] else 1
    for y in range(height - 2, -1, -1):
        for x in range(width):
            below = found[y + 1, x] + 1 if labels[y, x] == labels[y + 1, x] else 1
            found[y, x] = min(found[y, x], below)


@kernel
def _along_rows(runs: Runs, found: Floats2, top: int, bottom: int) -> None:
    width = found.shape[1]
    apexes, lifts, takeovers = np.empty(width, np.int64), np.empty(width), np.empty(width)
    for y in range(top, bottom):
        start = 0
        for run in range(runs.rows[y], runs.rows[y + 1]):
            end = runs.ends[run]
            if runs.labels[run]:
                _lower_envelope(found[y, start:end], apexes, lifts, takeovers)
            for x in range(start, end):
                left, right = x - start + 1 if start else np.inf, end - x if end < width else np.inf
                found[y, x] = min(found[y, x], left, right) if runs.labels[run] else 0
            start = end


@uncounted
@step
def _lower_envelope(values: Floats1, apexes: Longs1, lifts: Doubles1, takeovers: Doubles1) -> None:
    """Replace each value by the least √((x − i)² + values[i]²), from a stack of parabolas."""
    count = 0
    for x in range(len(values)):
        lift, crossing = np.float64(values[x]) ** 2 + x * x, -np.inf
        while count:
            crossing = (lift - lifts[count - 1]) / (2 * (x - apexes[count - 1]))
            if crossing > takeovers[count - 1]:
                break
            count -= 1
        apexes[count], lifts[count], takeovers[count] = x, lift, crossing
        count += 1
    for x in range(len(values) - 1, -1, -1):
        while takeovers[count - 1] > x:
            count -= 1
        values[x] = np.sqrt(x * (x - 2 * apexes[count - 1]) + lifts[count - 1])
