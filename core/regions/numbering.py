"""The order of labels: from 1 without gaps, and 0 for no data."""

import numpy as np

from core.arrays import Floats3, Labels1, Labels2


def by_brightness(labels: Labels2, features: Floats3, rgb: bool) -> Labels1:
    """Return the table, old label → new, that orders classes by mean brightness."""
    brightness = features[0] if rgb else features.mean(axis=0)
    areas = np.bincount(labels.ravel())
    present = np.flatnonzero(areas[1:]) + 1
    means = np.bincount(labels.ravel(), brightness.ravel())[present] / areas[present]
    table = np.zeros(len(areas), np.uint32)
    table[present[np.argsort(means, kind="stable")]] = np.arange(1, len(present) + 1)
    return table


def by_first_pixel(labels: Labels2) -> Labels2:
    """Renumber regions in the order of their first pixels."""
    present, first = np.unique(labels, return_index=True)
    order = present[np.argsort(first)]
    table = np.zeros(present[-1] + 1, np.uint32)
    table[order[order > 0]] = np.arange(1, np.count_nonzero(order) + 1)
    return table[labels]
