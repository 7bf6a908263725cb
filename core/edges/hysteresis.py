"""Hysteresis: keep each weak pixel that a chain of weak pixels joins to a strong one.

Pixels are bits, so one step grows the chains in 64 pixels of a row at once. A bitmap has a frame
of empty words, so every word of the image has eight neighbours.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Bits2, Bytes2, Longs1
from core.kernels import inline, kernel, step
from core.lanes import LANES, store_within, unpack, where

WORD = 64
ONE, LAST = np.uint64(1), np.uint64(WORD - 1)


class Chains(NamedTuple):
    candidates: Bits2  # weak or strong
    kept: Bits2

    @classmethod
    def empty(cls, height: int, width: int) -> "Chains":
        shape = height + 2, -(-width // WORD) + 2
        return cls(np.zeros(shape, np.uint64), np.zeros(shape, np.uint64))


@inline
def mark(chains: Chains, y: int, x: int, candidates: np.uint32, strong: np.uint32) -> None:
    """Record the lanes of pixels from (x, y) on."""
    row, word, shift = np.uint64(y + 1), np.uint64(x) // np.uint64(WORD) + ONE, np.uint64(x) & LAST
    chains.candidates[row, word] |= np.uint64(candidates) << shift
    chains.kept[row, word] |= np.uint64(strong) << shift


@inline
def _widened(bits: np.uint64) -> np.uint64:
    return bits | bits << ONE | bits >> ONE


@inline
def _along_runs(seeds: np.uint64, runs: np.uint64) -> np.uint64:
    """Extend seeds through the runs of set bits that they lie in."""
    seeds |= ((runs + seeds) ^ runs) & runs  # a carry travels up a run
    for doubling in range(6):
        distance = np.uint64(1 << doubling)
        seeds |= (seeds >> distance) & runs
        runs &= runs >> distance
    return seeds


@inline
def _touched(kept: Bits2, at: np.uint64, stride: np.uint64) -> np.uint64:
    """Return the pixels of a word that are, or lie beside, kept pixels."""
    above, below = at - stride, at + stride
    left = kept[above - ONE] | kept[at - ONE] | kept[below - ONE]
    right = kept[above + ONE] | kept[at + ONE] | kept[below + ONE]
    return _widened(kept[above] | kept[at] | kept[below]) | left >> LAST | right << LAST


@step
def link_rows(chains: Chains, first: int, last: int, top: int, bottom: int) -> None:
    """Follow the chains from rows `first` to `last` for as long as they stay in `top` to `bottom`.

    Bits are only ever set, and only rightly, so it does no harm to see another band half done.
    """
    stride = chains.kept.shape[1]
    candidates, kept = chains.candidates.reshape(-1), chains.kept.reshape(-1)
    start, stop = (top + 1) * stride, (bottom + 1) * stride
    # A stack that holds a word at most once: each names the one under it, or 0 if it is not there.
    under = np.zeros(stop - start, np.int64)
    for word in range((first + 1) * stride, (last + 1) * stride):
        under[word - start] = -1
        latest = word
        while latest >= 0:
            at, slot = np.uint64(latest), np.uint64(latest - start)
            here, latest, under[slot] = latest, under[slot], 0
            seeds = _touched(kept, at, np.uint64(stride)) & candidates[at] & ~kept[at]
            if not seeds:
                continue
            added = _along_runs(seeds, candidates[at]) & ~kept[at]
            kept[at] |= added
            for row in (here - stride, here, here + stride):
                if start <= row < stop:
                    for near, bits in (
                        (row - 1, added << LAST),
                        (row, _widened(added)),
                        (row + 1, added >> LAST),
                    ):
                        if (
                            bits & candidates[np.uint64(near)] & ~kept[np.uint64(near)]
                            and not under[near - start]
                        ):
                            under[near - start], latest = latest, near


@kernel
def link_bands(chains: Chains, seams: Longs1) -> None:
    """Follow the chains that cross from one band to the next; `seams` are their first rows."""
    for seam in seams:
        link_rows(chains, seam - 1, seam + 1, 0, len(chains.kept) - 2)


@kernel
def draw(bits: Bits2, out: Bytes2, top: int, bottom: int) -> None:
    """Write set bits as 255, and others as 0."""
    for y in range(top, bottom):
        for x in range(0, out.shape[1], LANES):
            word = bits[y + 1, x // WORD + 1] >> (np.uint64(x) & LAST)
            store_within(out, (y, x), where(unpack(np.uint32(word)), 255, 0))
