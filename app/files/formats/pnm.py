"""The Netpbm family: PBM, PGM and PPM, plain or raw, with PAM and PFM.

They are read here because Pillow reduces 16-bit colour to 8 bits.
"""

import math
import re

import numpy as np

from app.files.formats.header import CUT_SHORT, Header, check_page
from app.files.formats.values import stretched
from core.arrays import Array
from core.source import Layout

COMMENT = rb"#[^\r\n]*+"
NUMBER = rb"(?:\s|%b)++([-+.\deE]{1,32})" % COMMENT


def read(data: bytes, page: int | None) -> Header:
    check_page(page, 1)
    kind = chr(data[1])
    if kind == "7":
        return _arbitrary_map(data)
    found = re.compile(NUMBER * (2 if kind in "14" else 3) + rb"\s").match(data, 2)
    if not found:
        raise ValueError("its header is incomplete")
    width, height, start = int(found[1]), int(found[2]), found.end()
    channels = 3 if kind in "36F" else 1
    if kind in "14":
        layout = Layout(height, width, 1, np.dtype(np.uint8))
        return Header(layout, lambda: _bitmap(data, start, layout, plain=kind == "1"), copies=3)
    if kind in "fF":
        layout = Layout(height, width, channels, np.dtype(np.float32), channels == 3)
        stored = "<f4" if float(found[3]) < 0 else ">f4"
        return Header(layout, lambda: _raw(data, start, layout, stored)[::-1], copies=2)
    shape = (height, width, channels)
    return _integers(data, start, shape, int(found[3]), plain=kind in "23")


def _arbitrary_map(data: bytes) -> Header:
    start = data.index(b"ENDHDR\n", 0, 65_536) + len(b"ENDHDR\n")
    fields = dict(re.findall(rb"^([A-Z]+)[ \t]+(\S+)", data[:start], re.MULTILINE))
    shape = int(fields[b"HEIGHT"]), int(fields[b"WIDTH"]), int(fields[b"DEPTH"])
    alpha = fields.get(b"TUPLTYPE", b"").endswith(b"_ALPHA")
    return _integers(data, start, shape, int(fields[b"MAXVAL"]), alpha=alpha)


def _integers(
    data: bytes,
    start: int,
    shape: tuple[int, int, int],
    highest: int,
    *,
    plain: bool = False,
    alpha: bool = False,
) -> Header:
    if not 0 < highest < 65_536:
        raise ValueError(f"its highest value is given as {highest}")
    dtype = np.dtype(np.uint8 if highest < 256 else np.uint16)
    layout = Layout(*shape, dtype, rgb=shape[2] - alpha == 3, alpha=alpha)

    def load() -> Array:
        if plain:
            values = np.fromstring(re.sub(COMMENT, b"", data[start:]), np.int64, sep=" ")
            pixels = _shaped(values, shape)
        else:
            pixels = _raw(data, start, layout, f">u{dtype.itemsize}")
        if pixels.min() < 0 or pixels.max() > highest:
            raise ValueError(f"it has values outside 0 to {highest}")
        pixels = pixels.astype(dtype, copy=False)
        return stretched(pixels, highest) if highest < 256 else pixels

    # Each number of a plain file takes two bytes or more, and eight once it is parsed.
    parsing = 6 * len(data) / max(math.prod(shape), 1) if plain else 0
    return Header(layout, load, copies=2 + parsing)


def _bitmap(data: bytes, start: int, layout: Layout, plain: bool) -> Array:
    if plain:
        digits = re.sub(COMMENT, b"", data[start:]).translate(None, b" \t\r\n\v\f")
        ink = _shaped(np.frombuffer(digits, np.uint8), (layout.height, layout.width)) == ord("1")
    else:
        packed = np.frombuffer(data, np.uint8, offset=start)
        rows = _shaped(packed, (layout.height, math.ceil(layout.width / 8)))
        ink = np.unpackbits(rows, axis=1, count=layout.width)
    return np.where(ink, np.uint8(0), np.uint8(255))


def _raw(data: bytes, start: int, layout: Layout, stored: str) -> Array:
    values = np.frombuffer(data, stored, (len(data) - start) // layout.dtype.itemsize, start)
    pixels = _shaped(values, (layout.height, layout.width, layout.channels))
    return pixels.astype(layout.dtype, copy=False)


def _shaped(values: Array, shape: tuple[int, ...]) -> Array:
    if len(values) < math.prod(shape):
        raise ValueError(CUT_SHORT)
    return values[: math.prod(shape)].reshape(shape)
