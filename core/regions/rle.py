"""Each label's mask in COCO's compressed run-length encoding."""

from itertools import pairwise

import numpy as np

from core.arrays import Bytes1, Ints1, Labels2, Longs1
from core.kernels import inline, kernel, uncounted
from core.regions.runs import runs_of
from core.strips import strips
from core.threads import in_parallel

MOST_CHARACTERS = 7  # for one count, at five bits each
ROWS_AT_ONCE = 64


def encoded_masks(labels: Labels2) -> list[str]:
    """Return the `counts` string of each label that occurs, but 0, in order."""
    # COCO reads down the columns, as one long line.
    runs = runs_of(_transposed(labels).reshape(1, -1))
    order = np.argsort(runs.labels.astype(np.min_scalar_type(runs.highest)), kind="stable")
    order = order[runs.labels[order] > 0]
    firsts = np.flatnonzero(np.diff(runs.labels[order], prepend=0, append=0))

    text = np.empty((2 * len(order) + len(firsts)) * MOST_CHARACTERS, np.uint8)
    offsets = np.zeros(max(len(firsts), 1), np.int64)
    _write(runs.ends, order, firsts, text, offsets)
    whole = text[: offsets[-1]].tobytes().decode()
    return [whole[start:end] for start, end in pairwise(offsets.tolist())]


def _transposed(labels: Labels2) -> Labels2:
    turned = np.empty(labels.shape[::-1], np.uint32)
    blocks = strips(labels.shape, ROWS_AT_ONCE * max(labels.shape[1], 1024))
    in_parallel(lambda rows: np.copyto(turned[:, rows], labels[rows].T), blocks)
    return turned


@kernel
def _write(ends: Ints1, order: Longs1, firsts: Longs1, text: Bytes1, offsets: Longs1) -> None:
    """Write gaps and lengths in turn. From the fourth on, a count is less the last of its kind."""
    at = 0
    for label in range(len(firsts) - 1):
        position = last_gap = last_length = 0
        for turn, run in enumerate(order[firsts[label] : firsts[label + 1]]):
            start = ends[run - 1] if run else 0
            gap, length = start - position, ends[run] - start
            at = _put_count(text, at, gap - last_gap)
            at = _put_count(text, at, length - last_length)
            position, last_gap, last_length = ends[run], gap if turn else 0, length
        if position < ends[-1]:
            at = _put_count(text, at, ends[-1] - position - last_gap)
        offsets[label + 1] = at


@uncounted
@inline
def _put_count(text: Bytes1, at: int, count: int) -> int:
    """Write a signed number five bits at a time, lowest first; a sixth bit says more follow."""
    while True:
        bits, count = count & 31, count >> 5
        more = count != (-1 if bits & 16 else 0)
        text[at] = 48 + bits + 32 * more
        at += 1
        if not more:
            return at
