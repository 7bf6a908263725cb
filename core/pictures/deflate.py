"""Deflate (RFC 1951) for filtered rows of pixels: Huffman codes, and matches for zeros only.

That is nearly all that zlib gains on such data. Reading eight bytes at a time makes it several
times as fast, and pieces end on a byte, so threads can each compress their own.
"""

import struct
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from core.arrays import Axes, Bytes1, Labels1, Longs1
from core.kernels import inline, kernel, step

Words = Annotated[NDArray[np.uint64], Axes(1)]
Cursor = tuple[int, int, int]  # bits not yet written, how many, and the next 32-bit cell

LAST_BLOCK = b"\x01\x00\x00\xff\xff"

END_OF_BLOCK, SYMBOLS = 256, 286
LONGEST_CODE = 14
LONGEST_MATCH = 258
SKIP = 8  # words tested at once

# Symbol 257 + i stands for the matches from MATCH_BASES[i] up, told apart by extra bits.
EXTRA_BITS = np.array([*(max(index // 4 - 1, 0) for index in range(28)), 0])
MATCH_BASES = np.array([3, *(3 + np.cumsum(1 << EXTRA_BITS[:27])), LONGEST_MATCH])
MATCH_INDEX = np.searchsorted(MATCH_BASES, np.arange(LONGEST_MATCH + 1), "right") - 1


def compress_piece(data: Bytes1) -> bytes:
    """Return blocks that any such piece may follow. `LAST_BLOCK` ends the stream."""
    whole = len(data) - len(data) % 8
    cells = np.empty(whole // 2 + 64, np.uint32)
    size = _compress(data[:whole].view(np.uint64), cells)
    # The odd bytes go in a stored block, which is also what ends the piece on a byte.
    odd = len(data) - whole
    stored = struct.pack("<Hh", odd, ~odd)
    return b"".join((cells.view(np.uint8)[:size].data, stored, data[whole:].data))


@kernel
def _compress(words: Words, cells: Labels1) -> int:
    lengths = _code_lengths(_count_symbols(words))
    codes = _canonical_codes(lengths)
    cursor = _put_header(cells, lengths)
    cursor = _put_words(cells, cursor, words, codes, lengths)
    cursor = _put(cells, cursor, codes[END_OF_BLOCK], lengths[END_OF_BLOCK] + 3)
    pending, count, at = cursor
    cells[at] = pending
    return 4 * at + (count + 7) // 8


@inline
def _end_of_zeros(words: Words, at: int) -> int:
    while at + SKIP <= len(words):
        seen = np.uint64(0)
        for ahead in range(SKIP):
            seen |= words[np.uint64(at + ahead)]
        if seen:
            break
        at += SKIP
    while at < len(words) and not words[np.uint64(at)]:
        at += 1
    return at


@inline
def _next_match(zeros: int) -> int:
    """Take as many zeros as a match can hold, but never leave too few for another."""
    if zeros <= LONGEST_MATCH:
        return zeros
    return LONGEST_MATCH if zeros >= LONGEST_MATCH + 3 else zeros - 3


@inline
def _byte(word: np.uint64, place: int) -> np.uint64:
    return (word >> np.uint64(8 * place)) & np.uint64(255)


@step
def _count_symbols(words: Words) -> Longs1:
    # A tally for each place in a word: equal bytes would wait for one another in a single one.
    tallies = np.zeros((8, SYMBOLS), np.int64)
    at = 0
    while at < len(words):
        word = words[np.uint64(at)]
        if word:
            for place in range(8):
                tallies[place, _byte(word, place)] += 1
            at += 1
            continue
        start, at = at, _end_of_zeros(words, at)
        tallies[0, 0] += 1
        zeros = 8 * (at - start) - 1
        while zeros:
            match = _next_match(zeros)
            tallies[0, END_OF_BLOCK + 1 + MATCH_INDEX[match]] += 1
            zeros -= match

    counts: Longs1 = tallies[0]
    for place in range(1, 8):
        for symbol in range(SYMBOLS):
            counts[symbol] += tallies[place, symbol]
    counts[0] += 1  # a code needs two symbols
    counts[END_OF_BLOCK] = 1
    return counts


@step
def _code_lengths(counts: Longs1) -> Longs1:
    """Round each symbol's share of the code space down, then spend the rest where it saves most."""
    lengths = np.zeros(SYMBOLS, np.int64)
    total, space = 0, 1 << LONGEST_CODE
    for count in counts:
        total += count
    spare = space
    for symbol in range(SYMBOLS):
        if counts[symbol]:
            share, length = counts[symbol] * (space - SYMBOLS) // total, LONGEST_CODE
            while space >> (length - 1) <= share:
                length -= 1
            lengths[symbol] = length
            spare -= space >> length
    while spare:
        best, best_gain = 0, 0
        for symbol in range(SYMBOLS):
            gain = counts[symbol] << lengths[symbol]
            if gain > best_gain and space >> lengths[symbol] <= spare:
                best, best_gain = symbol, gain
        spare -= space >> lengths[best]
        lengths[best] -= 1
    return lengths


@step
def _canonical_codes(lengths: Longs1) -> Longs1:
    codes = np.zeros(SYMBOLS, np.int64)
    code = 0
    for length in range(1, LONGEST_CODE + 1):
        for symbol in range(SYMBOLS):
            if lengths[symbol] == length:
                codes[symbol] = _reversed(code, length)
                code += 1
        code *= 2
    return codes


@inline
def _reversed(code: int, length: int) -> int:
    """Huffman codes are sent from their highest bit, and all else from its lowest."""
    turned = 0
    for bit in range(length):
        turned = 2 * turned + (code >> bit & 1)
    return turned


@inline
def _put(cells: Labels1, cursor: Cursor, bits: int, length: int) -> Cursor:
    """Append up to 31 bits, without a branch."""
    pending, count, at = cursor
    pending |= bits << count
    count += length
    cells[np.uint64(at)] = pending
    return pending >> (count & 32), count & 31, at + (count >> 5)


@step
def _put_header(cells: Labels1, lengths: Longs1) -> Cursor:
    """Declare a dynamic block with one distance, and send every code length in four bits."""
    cursor = _put(cells, (0, 0, 0), 0b100 | (SYMBOLS - 257) << 3 | 15 << 13, 17)
    for index in range(19):
        cursor = _put(cells, cursor, 0 if index < 3 else 4, 3)
    for symbol in range(SYMBOLS + 1):
        cursor = _put(cells, cursor, _reversed(lengths[symbol] if symbol < SYMBOLS else 1, 4), 4)
    return cursor


@step
def _put_words(
    cells: Labels1, cursor: Cursor, words: Words, codes: Longs1, lengths: Longs1
) -> Cursor:
    at = 0
    while at < len(words):
        word = words[np.uint64(at)]
        if word:
            for place in range(0, 8, 2):
                first, second = _byte(word, place), _byte(word, place + 1)
                pair = codes[first] | codes[second] << lengths[first]
                cursor = _put(cells, cursor, pair, lengths[first] + lengths[second])
            at += 1
            continue
        # One zero, then matches that repeat it. The only distance has the one-bit code 0.
        start, at = at, _end_of_zeros(words, at)
        cursor = _put(cells, cursor, codes[0], lengths[0])
        zeros = 8 * (at - start) - 1
        while zeros:
            match = _next_match(zeros)
            index = MATCH_INDEX[match]
            symbol = END_OF_BLOCK + 1 + index
            bits = codes[symbol] | (match - MATCH_BASES[index]) << lengths[symbol]
            cursor = _put(cells, cursor, bits, lengths[symbol] + EXTRA_BITS[index] + 1)
            zeros -= match
    return cursor
