"""The 4-connected parts of a label map."""

import numpy as np

from core.arrays import Labels1, Labels2
from core.kernels import kernel
from core.regions.runs import Runs, runs_of, touching
from core.regions.union_find import union


def components(labels: Labels2) -> tuple[Labels2, int]:
    """Give each connected part its own label, in order of first pixel; return the count too."""
    parts, owners = connect(runs_of(labels))
    return parts.painted(), len(owners) - 1


def connect(runs: Runs) -> tuple[Runs, Labels1]:
    """Label runs by connected part, 0 staying 0. Also return the table, part → its old label."""
    parts = np.arange(len(runs.labels), dtype=np.uint32)
    owners = np.zeros(len(parts) + 1, np.uint32)
    count = _number_parts(runs, parts, owners)
    return runs._replace(labels=parts), owners[: count + 1].copy()


@kernel
def _number_parts(runs: Runs, parent: Labels1, owners: Labels1) -> int:
    labels = runs.labels
    pairs = np.empty((3 * runs.ends[-1], 2), np.uint32)
    for y in range(len(runs.rows) - 1):
        for pair in range(touching(runs, y, pairs)):
            earlier, run = pairs[pair, 0], pairs[pair, 1]
            if labels[earlier] == labels[run]:
                union(parent, earlier, run)

    # Part numbers overwrite the parents: a run's parent comes before it, so it has its number.
    count = 0
    for run in range(len(parent)):
        if labels[run] == 0:
            parent[run] = 0
        elif parent[run] == run:
            count += 1
            parent[run], owners[count] = count, labels[run]
        else:
            parent[run] = parent[parent[run]]
    return count
