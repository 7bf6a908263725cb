"""JPEG: baseline, progressive and lossless; gray, colour and CMYK; an MPO's main picture."""

import re
import struct
from collections.abc import Iterator
from functools import partial

import imagecodecs
import numpy as np
import simplejpeg

from app.files.formats.header import CUT_SHORT, Header, UnsupportedError, check_page
from app.files.formats.values import rgb_of_unprinted
from app.files.orientation import exif_orientation
from core.arrays import Array
from core.source import Layout

MARKER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
PROGRESSIVE, LOSSLESS = {0xC2, 0xCA}, {0xC3, 0xCB}
EXIF, SCAN, END = 0xE1, 0xDA, b"\xff\xd9"
MOST_SEGMENTS = 10_000
MOST_SCANS = 500  # each takes a few bytes to write, and a pass over the whole image to read

# libjpeg's complaints that mean lost pixels. The rest are about quirks of working cameras.
LOST_PIXELS = re.compile(r"premature end|bad \w+ code|instead of RST|progression", re.IGNORECASE)


def read(data: bytes, page: int | None) -> Header:
    check_page(page, 1)
    kind, frame, exif, scan = 0, b"", b"", len(data)
    for marker, start, end in _segments(data):
        if marker in FRAMES and not frame:
            kind, frame = marker, data[start:end]
        elif marker == EXIF and not exif and data.startswith(b"Exif\0", start):
            exif = data[start:end]
        elif marker == SCAN:
            scan = end
    if data.rfind(END, scan) < 0:
        raise ValueError(CUT_SHORT)
    if kind in PROGRESSIVE and data.count(b"\xff\xda", scan, data.find(END, scan)) > MOST_SCANS:
        raise UnsupportedError(f"more than {MOST_SCANS} scans")

    bits, height, width, components = struct.unpack_from(">BHHB", frame)
    if components not in (1, 3, 4):
        raise UnsupportedError(f"{components} components")
    rgb = components > 1
    dtype = np.dtype(np.uint8 if bits <= 8 else np.uint16)
    decode = partial(_decode, data)
    if bits != 8 or kind in LOSSLESS:
        load, load_luma = partial(imagecodecs.jpeg8_decode, data), None
    else:
        load = partial(decode, {1: "GRAY", 3: "RGB", 4: "CMYK"}[components])
        load_luma = partial(decode, "GRAY") if components == 3 else None
    return Header(
        Layout(height, width, 3 if rgb else 1, dtype, rgb),
        (lambda: rgb_of_unprinted(load())) if components == 4 else load,
        load_luma,
        orientation=exif_orientation(exif),
        copies=8 if components == 4 else 3 if kind in PROGRESSIVE else 1,
    )


def _segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield each segment's marker, start and end, as far as the first scan."""
    end = 0
    for _ in range(MOST_SEGMENTS):
        if not (found := MARKER.search(data, end)):
            return
        end = found.start(2) + max(int.from_bytes(found[2]), 2)
        yield found[1][0], found.end(), end
        if found[1][0] == SCAN:
            return


def _decode(data: bytes, space: str) -> Array:
    # Where data is missing libjpeg only warns, and paints gray. simplejpeg alone tells of that.
    try:
        return np.asarray(simplejpeg.decode_jpeg(data, space, strict=True))
    except ValueError as complaint:
        if LOST_PIXELS.search(str(complaint)):
            raise
    return imagecodecs.jpeg8_decode(data, outcolorspace=space.replace("GRAY", "GRAYSCALE"))
