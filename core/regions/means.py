"""The area of each label, and the mean of some planes over it."""

import numpy as np

from core.arrays import Array, Doubles1, Doubles2, Longs1
from core.cues.color import fill_features
from core.image import Image
from core.kernels import kernel
from core.regions.runs import Runs
from core.strips import strips
from core.threads import in_parallel

STRIP = 131_072  # pixels widened to float64 at a time


def areas_of(runs: Runs) -> Longs1:
    """Count the pixels of each label from 0 up."""
    areas = np.zeros(runs.highest + 1, np.int64)
    _add_lengths(runs, areas)
    return areas


def means_of(runs: Runs, planes: Array) -> Doubles2:
    """Average (channels, height, width) of any type: (labels from 0 up, channels), 0 if absent."""
    areas = areas_of(runs)

    def mean(plane: Array) -> Doubles1:
        sums = np.zeros(len(areas))
        for rows in strips(runs.shape, STRIP):
            _add_values(runs, np.array(plane[rows], np.float64, order="C"), rows.start, sums)
        return sums / np.maximum(areas, 1)

    return np.stack(in_parallel(mean, planes), axis=1)


def mean_features(runs: Runs, image: Image) -> Doubles2:
    """Return the features of each label's mean pixel, as (labels from 0 up, channels)."""
    means = means_of(runs, np.moveaxis(image.pixels, 2, 0)).astype(np.float32)
    features = np.empty((image.channels, 1, len(means)), np.float32)
    fill_features(means[None], image.conversion, features, 0, 1)
    return np.array(features[:, 0].T, np.float64, order="C")


@kernel
def _add_lengths(runs: Runs, areas: Longs1) -> None:
    for y in range(len(runs.rows) - 1):
        start = 0
        for run in range(runs.rows[y], runs.rows[y + 1]):
            areas[runs.labels[run]] += runs.ends[run] - start
            start = runs.ends[run]


@kernel
def _add_values(runs: Runs, values: Doubles2, top: int, sums: Doubles1) -> None:
    for y in range(len(values)):
        start = 0
        for run in range(runs.rows[top + y], runs.rows[top + y + 1]):
            stretch, total = values[y, start : runs.ends[run]], 0.0
            for x in range(len(stretch)):
                total += stretch[x]
            sums[runs.labels[run]] += total
            start = runs.ends[run]
