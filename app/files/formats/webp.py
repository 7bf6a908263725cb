"""WebP. Each frame of an animation is a page."""

import io
import struct
from collections.abc import Iterator
from itertools import islice

import imagecodecs
import numpy as np

from app.files.formats.header import CUT_SHORT, MOST_PAGES, Header, check_page
from app.files.orientation import exif_orientation
from core.arrays import Array
from core.source import Layout


def read(data: bytes, page: int | None) -> Header:
    chunks = list(islice(_chunks(data), 2 * MOST_PAGES))
    frames = sum(name == b"ANMF" for name, _ in chunks)
    index = check_page(page, frames or 1)
    width, height, alpha = _canvas(*chunks[0])
    layout = Layout(height, width, 3 + alpha, np.dtype(np.uint8), rgb=True, alpha=alpha)

    def load() -> Array:
        if frames:
            return _frame(data, index, layout)
        return imagecodecs.webp_decode(data, hasalpha=alpha)

    return Header(
        layout,
        load,
        pages=frames or 1,
        orientation=exif_orientation(bytes(dict(chunks).get(b"EXIF", b""))),
        copies=8 if frames else 3,
        frames_decoded=index + 1,
    )


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    start, end = 12, 8 + int.from_bytes(data[4:8], "little")
    if end > len(data):
        raise ValueError(CUT_SHORT)
    while start + 8 <= end:
        name, length = struct.unpack_from("<4sI", data, start)
        yield name, memoryview(data)[start + 8 : start + 8 + length]
        start += 8 + length + length % 2


def _canvas(name: bytes, chunk: memoryview) -> tuple[int, int, bool]:
    """Return the width, the height and whether there is alpha, from a file's first chunk."""
    if name == b"VP8X":
        width, height = (1 + int.from_bytes(chunk[at : at + 3], "little") for at in (4, 7))
        return width, height, bool(chunk[0] & 0x10)
    if name == b"VP8L":
        (bits,) = struct.unpack_from("<I", chunk, 1)
        return 1 + (bits & 0x3FFF), 1 + (bits >> 14 & 0x3FFF), bool(bits >> 28 & 1)
    width, height = struct.unpack_from("<HH", chunk, 6)
    return width & 0x3FFF, height & 0x3FFF, False


def _frame(data: bytes, index: int, layout: Layout) -> Array:
    from PIL.WebPImagePlugin import WebPImageFile

    from app.files.formats.pillow import pixels_of

    return pixels_of(WebPImageFile(io.BytesIO(data)), layout, index)
