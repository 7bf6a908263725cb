"""Writing PNG files, a strip of rows to a thread."""

import struct
from functools import partial

import imagecodecs
import numpy as np

from app.files.png_chunk import png_chunk
from core.arrays import Array
from core.pictures.deflate import LAST_BLOCK, compress_piece
from core.strips import strips
from core.threads import in_parallel

SIGNATURE = b"\x89PNG\r\n\x1a\n"
COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by channels: gray, gray and alpha, RGB, RGBA
ZLIB_HEADER = b"\x78\x01"
UP_FILTER = 2
ADLER_BASE = 65_521
STRIP = 524_288  # samples


def encode_png(picture: Array, bits: int = 8) -> bytes:
    """Encode (height, width) or (height, width, channels) whole numbers that fit 8 or 16 bits."""
    height, width, channels = np.atleast_3d(picture).shape
    header = struct.pack(">IIBBxxx", width, height, bits, COLOR_TYPES[channels])
    compress = partial(_compress_strip, picture, np.dtype(f">u{bits // 8}"))

    chunks = [SIGNATURE, *png_chunk(b"IHDR", header), *png_chunk(b"IDAT", ZLIB_HEADER)]
    checksum = 1
    for chunk, adler, length in in_parallel(compress, strips(picture.shape, STRIP)):
        chunks += chunk
        checksum = _joined_adler(checksum, adler, length)
    chunks += png_chunk(b"IDAT", LAST_BLOCK + struct.pack(">I", checksum))
    return b"".join([*chunks, *png_chunk(b"IEND", b"")])


def _compress_strip(
    picture: Array, sample: np.dtype[np.generic], rows: slice
) -> tuple[list[bytes | memoryview], int, int]:
    """Return a chunk of rows as differences from the row above, their checksum and length."""
    lines = np.ascontiguousarray(picture[max(rows.start - 1, 0) : rows.stop], sample)
    lines = lines.reshape(len(lines), -1).view(np.uint8)
    filtered = np.empty((rows.stop - rows.start, 1 + lines.shape[1]), np.uint8)
    filtered[:, 0], filtered[0, 1:] = UP_FILTER, lines[0]
    np.subtract(lines[1:], lines[:-1], out=filtered[0 if rows.start else 1 :, 1:])
    data = filtered.ravel()
    adler = imagecodecs.deflate_adler32(data)  # type: ignore[arg-type]
    return png_chunk(b"IDAT", compress_piece(data)), adler, len(data)


def _joined_adler(first: int, second: int, second_length: int) -> int:
    """Return the Adler-32 of two pieces together, from that of each."""
    carried = (first & 0xFFFF) - 1
    low = ((second & 0xFFFF) + carried) % ADLER_BASE
    high = ((first >> 16) + (second >> 16) + carried * second_length) % ADLER_BASE
    return high << 16 | low
