"""Thinning and one-to-one matching of boundary pixels, on flat maps with an empty margin."""

import numpy as np

from core.arrays import Ints1, Longs1, Mask1
from core.kernels import kernel, step

NONE = -1


@step
def is_removable(marks: Mask1, at: int, width: int, side: int) -> bool:
    """Guo and Hall's test (1989). `side` is 1 and −1 in turn, which turns the map by 180°."""
    right, up = side, -side * width
    e, ne, n, nw = marks[at + right], marks[at + up + right], marks[at + up], marks[at + up - right]
    w, sw, s, se = marks[at - right], marks[at - up - right], marks[at - up], marks[at - up + right]
    crossings = (~e & (ne | n)) + (~n & (nw | w)) + (~w & (sw | s)) + (~s & (se | e))
    pairs = min(
        (e | ne) + (n | nw) + (w | sw) + (s | se), (ne | n) + (nw | w) + (sw | s) + (se | e)
    )
    return crossings == 1 and 2 <= pairs <= 3 and not ((ne | n | ~se) & e)


@kernel
def thin_in_place(marks: Mask1, pixels: Longs1, width: int) -> None:
    """Thin the marks, which are at `pixels`, to lines one pixel wide."""
    doomed = np.empty(len(pixels), np.int64)
    changed = True
    while changed:
        changed = False
        for side in (1, -1):
            count = 0
            for at in pixels:
                if marks[at] and is_removable(marks, at, width, side):
                    doomed[count] = at
                    count += 1
            for at in doomed[:count]:
                marks[at], changed = False, True


@step
def pair_nearest(true: Longs1, found: Mask1, reach: Ints1, mate: Ints1) -> Ints1:
    """Pair pixels greedily by distance; return the true pixels that are left single."""
    single = np.empty(len(true), np.int32)
    for index in range(len(true)):
        single[index] = true[index]
    for offset in reach:
        count = 0
        for at in single:
            if found[at + offset] and mate[at + offset] == NONE:
                mate[at + offset] = at
            else:
                single[count] = at
                count += 1
        single = single[:count]
    return single


@step
def make_room(
    start: int, unseen: Mask1, reach: Ints1, mate: Ints1, trail: Ints1, parents: Ints1
) -> bool:
    """Pair a single true pixel by moving others along the shortest alternating path, if any.

    What a fruitless search has seen stays seen: no path can ever lead through it.
    """
    at, head, count = start, NONE, 0
    while True:
        for offset in reach:
            if not unseen[at + offset]:
                continue
            unseen[at + offset] = False
            trail[count], parents[count] = at + offset, head
            count += 1
            if mate[at + offset] == NONE:
                link = count - 1
                while parents[link] != NONE:
                    mate[trail[link]] = mate[trail[parents[link]]]
                    link = parents[link]
                mate[trail[link]] = start
                for seen in trail[:count]:
                    unseen[seen] = True
                return True
        head += 1
        if head == count:
            return False
        at = mate[trail[head]]


@kernel
def match_pixels(true: Longs1, found: Mask1, reach: Ints1, correct: Mask1) -> int:
    """Return the size of a maximum matching, and mark its found pixels in `correct`."""
    mate = np.full(len(found), NONE, np.int32)
    single = pair_nearest(true, found, reach, mate)
    matched = len(true) - len(single)
    unseen = found.copy()
    trail, parents = np.empty(len(true) + 1, np.int32), np.empty(len(true) + 1, np.int32)
    for start in single:
        matched += make_room(start, unseen, reach, mate, trail, parents)
    for at in range(len(found)):
        correct[at] |= mate[at] != NONE
    return matched
