"""Hysteresis: keep each weak pixel that a chain of weak pixels joins to a strong one.

Pixels are bits, so one step grows the chains in 64 pixels of a row at once. A bitmap has a frame
of empty words, so every word of the image has eight neighbours.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Array, Bits2, Bytes2, Longs1, Longs2
from core.edges.rows import WIDE, unsigned
from core.kernels import inline, kernel, step, uncounted
from core.lanes import store_within, unpack, where

WORD = 64
PIECE = np.dtype(f"uint{WIDE}").type  # a vector's flags; a little-endian word holds 1 to 4
END = -1
ONE, LAST = np.uint64(1), np.uint64(WORD - 1)


class Chains(NamedTuple):
    candidates: Bits2  # weak or strong
    kept: Bits2
    # A stack that holds a word at most once: each names the word under it, or is 0 if not there.
    under: Longs2

    @classmethod
    def empty(cls, height: int, width: int) -> "Chains":
        shape = height + 2, -(-width // WORD) + 2
        return cls(
            np.zeros(shape, np.uint64), np.zeros(shape, np.uint64), np.zeros(shape, np.int64)
        )


@uncounted
@inline
def _piece_at(y: int, x: int) -> tuple[np.uint64, np.uint64]:
    return unsigned(y + 1), unsigned(x + WORD) // unsigned(WIDE)


@uncounted
@inline
def mark(pieces: tuple[Array, Array], y: int, x: int, candidates: int, strong: int) -> None:
    """Record the vector of pixels from (x, y) on."""
    pieces[0][_piece_at(y, x)], pieces[1][_piece_at(y, x)] = candidates, strong


@inline
def in_pieces(chains: Chains) -> tuple[Array, Array]:
    """Return the candidates and the kept pixels, as `mark` takes them."""
    return chains.candidates.view(PIECE), chains.kept.view(PIECE)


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


@uncounted
@inline
def _waiting(chains: Chains, row: int, word: int) -> np.uint64:
    at = unsigned(row), unsigned(word)
    waiting: np.uint64 = chains.candidates[at] & ~chains.kept[at]
    return waiting


@uncounted
@inline
def _column(kept: Bits2, row: int, word: int) -> np.uint64:
    at = unsigned(word)
    bits: np.uint64 = (
        kept[unsigned(row - 1), at] | kept[unsigned(row), at] | kept[unsigned(row + 1), at]
    )
    return bits


@uncounted
@inline
def _reached(chains: Chains, row: int, word: int) -> np.uint64:
    """Return the waiting pixels of a word that lie beside kept ones."""
    kept = chains.kept
    beside = _column(kept, row, word - 1) >> LAST | _column(kept, row, word + 1) << LAST
    return (_widened(_column(kept, row, word)) | beside) & _waiting(chains, row, word)


@uncounted
@step
def _follow(chains: Chains, row: int, word: int, top: int, bottom: int) -> None:
    """Grow a word, then each neighbour that this reaches, and so on."""
    under = chains.under
    under[row, word] = END
    latest = row << 32 | word
    while latest != END:
        row, word = latest >> 32, latest & 0xFFFF_FFFF
        latest, under[unsigned(row), unsigned(word)] = under[unsigned(row), unsigned(word)], 0
        added = _along_runs(_reached(chains, row, word), _waiting(chains, row, word))
        chains.kept[unsigned(row), unsigned(word)] |= added
        reached = added << LAST, _widened(added), added >> LAST
        for near_row in range(max(row - 1, top + 1), min(row + 2, bottom + 1)):
            for side in range(3):
                near = word - 1 + side
                at = unsigned(near_row), unsigned(near)
                if reached[side] & _waiting(chains, near_row, near) and not under[at]:
                    under[at], latest = latest, near_row << 32 | near


@uncounted
@step
def link_rows(chains: Chains, first: int, last: int, top: int, bottom: int) -> None:
    """Follow the chains from rows `first` to `last` for as long as they stay in `top` to `bottom`.

    Bits are only ever set, and only rightly, so it does no harm to see another band half done.
    """
    for row in range(first + 1, last + 1):
        for word in range(1, chains.kept.shape[1] - 1):
            if _waiting(chains, row, word) and _reached(chains, row, word):
                _follow(chains, row, word, top, bottom)


@kernel
def link_bands(chains: Chains, seams: Longs1) -> None:
    """Follow the chains that cross from one band to the next; `seams` are their first rows."""
    for seam in seams:
        link_rows(chains, seam - 1, seam + 1, 0, len(chains.kept) - 2)


@kernel
def draw(bits: Bits2, out: Bytes2, top: int, bottom: int) -> None:
    """Write set bits as 255, and others as 0."""
    pieces = bits.view(PIECE)
    for y in range(top, bottom):
        for x in range(0, out.shape[1], WIDE):
            store_within(out, (y, x), where(unpack(pieces[_piece_at(y, x)]), 255, 0))
