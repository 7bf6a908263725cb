"""Vectors of floats for kernels, which LLVM maps onto whatever registers the CPU has.

A plain loop vectorises only along its innermost index, so a filter with any number of taps
goes to memory once per tap. With `Lanes` the taps are the inner loop, and the sum stays in
registers:

    for x in range(0, width, LANES):
        store(out, (y, x), 0.5 * (load(rows, (y, x)) + load(rows, (y, x + 1))))

Arithmetic, `abs` and comparisons work lane by lane, and a number stands for itself in every
lane. Comparisons give flags, which combine with `&`, `|` and `~`. A vector has `LANES` lanes,
unless `load` or `fill` is given another constant. `LANES` is 8, 16 or 32, as suits the CPU.
"""

from core.lanes.arithmetic import (
    fill,
    floor,
    from_bits,
    lane_sum,
    pack,
    shifted,
    signed_like,
    sqrt,
    to_bits,
    unpack,
    where,
)
from core.lanes.memory import (
    at_least,
    load,
    load_triples,
    load_within,
    store,
    store_upper_halves,
    store_within,
)
from core.lanes.vectors import LANES, Flags, Lanes

__all__ = [
    "LANES",
    "Flags",
    "Lanes",
    "at_least",
    "fill",
    "floor",
    "from_bits",
    "lane_sum",
    "load",
    "load_triples",
    "load_within",
    "pack",
    "shifted",
    "signed_like",
    "sqrt",
    "store",
    "store_upper_halves",
    "store_within",
    "to_bits",
    "unpack",
    "where",
]
