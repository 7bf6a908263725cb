"""PNG in every form, and the frames of an animated one."""

import io
import logging
import struct
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import imagecodecs
import numpy as np

from app.files.formats.header import CUT_SHORT, Header, UnsupportedError, check_page
from app.files.orientation import exif_orientation
from app.files.png_chunk import png_chunk
from core.arrays import Array
from core.source import Layout

PALETTE, COLOR, ALPHA = 1, 2, 4  # bits of the colour type
# libpng sees no others: it would inflate text and profiles, to no purpose and at any size.
NEEDED_CHUNKS = {b"IHDR", b"PLTE", b"tRNS"}
CHUNK_BYTES = 2**20
SPARE_BYTES = 2**16  # some writers leave more data than the image needs
MOST_CHUNKS = 1_000_000

# libpng remarks on sound files, such as every interlaced one.
logging.getLogger("imagecodecs").setLevel(logging.ERROR)


def read(data: bytes, page: int | None) -> Header:
    start, compressed, first = [memoryview(data)[:8]], [], dict[bytes, memoryview]()
    for name, chunk in _chunks(data):
        first.setdefault(name, chunk[8:-4])
        if name == b"IDAT":
            compressed.append(chunk[8:-4])
        elif name in NEEDED_CHUNKS:
            start.append(chunk)
    width, height, bits, color_type = struct.unpack_from(">IIBB", data, 16)
    rgb, alpha = bool(color_type & COLOR), bool(color_type & ALPHA or first.get(b"tRNS"))
    dtype = np.dtype(np.uint16 if bits == 16 else np.uint8)
    layout = Layout(height, width, (3 if rgb else 1) + alpha, dtype, rgb, alpha)
    pages = int.from_bytes(first[b"acTL"][:4]) if b"acTL" in first else 1
    header = Header(
        layout,
        lambda: imagecodecs.png_decode(_inflated(start, compressed, layout)),
        pages=pages,
        orientation=exif_orientation(bytes(first.get(b"eXIf", b""))),
        copies=3,
        first_color=tuple(first[b"PLTE"][:3]) if color_type & PALETTE else None,
    )
    if (frame := check_page(page, pages)) == 0:
        return header
    if bits == 16:
        raise UnsupportedError("16-bit frames after the first")
    return replace(
        header, load=lambda: _later_frame(data, frame, layout), copies=8, frames_decoded=frame + 1
    )


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Yield each chunk's name, and the whole of it."""
    view, start = memoryview(data), 8
    for _ in range(MOST_CHUNKS):
        end = start + 12 + int.from_bytes(view[start : start + 4])
        if end > len(data):
            raise ValueError(CUT_SHORT)
        name = data[start + 4 : start + 8]
        yield name, view[start:end]
        if name == b"IEND":
            return
        start = end
    raise UnsupportedError(f"more than {MOST_CHUNKS:,} chunks")


def _inflated(start: list[memoryview], compressed: list[memoryview], layout: Layout) -> bytes:
    """Rewrite a PNG without compression: libdeflate inflates three times as fast as libpng."""
    # A row has a filter byte, and when interlaced is split into a few padded rows.
    room = layout.height * (layout.width * layout.channels * layout.dtype.itemsize + 8)
    buffer = np.empty(room + SPARE_BYTES, np.uint8).data
    rows = imagecodecs.deflate_decode(b"".join(compressed), out=buffer)
    stored = memoryview(imagecodecs.deflate_encode(rows, level=0))
    pieces = (stored[at : at + CHUNK_BYTES] for at in range(0, len(stored), CHUNK_BYTES))
    body = chain.from_iterable(png_chunk(b"IDAT", piece) for piece in pieces)
    return b"".join([*start, *body, *png_chunk(b"IEND", b"")])


def _later_frame(data: bytes, frame: int, layout: Layout) -> Array:
    from PIL.PngImagePlugin import PngImageFile

    from app.files.formats.pillow import pixels_of

    return pixels_of(PngImageFile(io.BytesIO(data)), layout, frame)
