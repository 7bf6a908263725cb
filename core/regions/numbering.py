"""The order of labels: from 1 without gaps, and 0 for no data."""

import numpy as np

from core.arrays import Floats3, Labels1, Labels2
from core.kernels import kernel
from core.regions.means import areas_of, means_of
from core.regions.runs import Runs, runs_of


def by_brightness(labels: Labels2, features: Floats3, rgb: bool) -> Labels1:
    """Return the table, old label → new, that orders classes by mean brightness."""
    runs = runs_of(labels)
    return table_for(darkest_first(runs, features, rgb), runs.highest)


def by_first_pixel(labels: Labels2) -> Labels2:
    """Renumber regions in the order of their first pixels."""
    runs = runs_of(labels)
    return runs.relabelled(table_for(in_reading_order(runs), runs.highest)).painted()


def darkest_first(runs: Runs, features: Floats3, rgb: bool) -> Labels1:
    """List the labels that occur, but 0, by mean brightness."""
    brightness = means_of(runs, features[:1] if rgb else features).mean(axis=1)
    present = ascending(runs)
    return present[np.argsort(brightness[present], kind="stable")]


def ascending(runs: Runs) -> Labels1:
    """List the labels that occur, but 0, by value."""
    return np.flatnonzero(areas_of(runs)[1:]).astype(np.uint32) + np.uint32(1)


def in_reading_order(runs: Runs) -> Labels1:
    """List the labels that occur, but 0, by first pixel."""
    order = np.empty(runs.highest, np.uint32)
    return order[: _list_new_labels(runs.labels, order)]


def table_for(order: Labels1, highest: int) -> Labels1:
    """Return the table that numbers the listed labels from 1, and sends the others to 0."""
    table = np.zeros(highest + 1, np.uint32)
    table[order] = np.arange(1, len(order) + 1)
    return table


@kernel
def _list_new_labels(labels: Labels1, order: Labels1) -> int:
    seen = np.zeros(len(order) + 1, np.uint32)
    count = 0
    for label in labels:
        if label and not seen[label]:
            seen[label], order[count] = 1, label
            count += 1
    return count
