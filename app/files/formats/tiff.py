"""TIFF and BigTIFF, with the channels and pages of ImageJ and OME files."""

import io
import logging
import math
import struct
from collections.abc import Callable
from dataclasses import replace
from types import ModuleType

import numpy as np
from tifffile import COMPRESSION, TiffFile, TiffPage

from app.files.formats import jpeg, png, webp
from app.files.formats.header import CUT_SHORT, Header, UnsupportedError, check_page
from app.files.formats.tiff_colors import Meaning, meaning_of
from app.files.formats.tiff_pages import holds_one_row_per_page, pages_of
from app.files.orientation import ORIENTATION_TAG
from core.arrays import Array
from core.machine import available_cpus
from core.source import Layout

LARGEST_PADDED_TILE = 4096 * 4096

# Its remarks are about metadata. What matters to the pixels is checked here.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def _pixels_in(reader: ModuleType) -> Callable[[bytes], int]:
    return lambda segment: int(reader.read(segment, None).layout.size)


def _pixels_in_jpeg2000(segment: bytes) -> int:
    return int(
        math.prod(struct.unpack_from(">II", segment, segment.index(b"\xff\x4f\xff\x51") + 8))
    )


# These decode into a buffer of the size that the directory gives.
STREAMS = {
    COMPRESSION.NONE,
    COMPRESSION.CCITTRLE,
    COMPRESSION.CCITTFAX3,
    COMPRESSION.CCITTFAX4,
    COMPRESSION.LZW,
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.DEFLATE,
    COMPRESSION.PACKBITS,
    COMPRESSION.LZMA,
    COMPRESSION.ZSTD,
}
# With these each strip or tile is a picture with a size of its own, which must be checked.
PICTURES: dict[int, Callable[[bytes], int]] = {
    COMPRESSION.JPEG: _pixels_in(jpeg),
    COMPRESSION.PNG: _pixels_in(png),
    COMPRESSION.WEBP: _pixels_in(webp),
    COMPRESSION.JPEG2000: _pixels_in_jpeg2000,
    COMPRESSION.JPEG_2000_LOSSY: _pixels_in_jpeg2000,
    COMPRESSION.APERIO_JP2000_RGB: _pixels_in_jpeg2000,
}


def read(data: bytes, page: int | None) -> Header:
    # Told nothing, it would walk or invent all the pages of these microscopes' files at once.
    tiff = TiffFile(io.BytesIO(data), is_lsm=False, is_ndpi=False, is_scanimage=False)
    pages = pages_of(tiff, data)
    by_rows = holds_one_row_per_page(tiff, pages)
    if by_rows:
        pages = [[index for (index,) in pages]]
    indices = pages[check_page(page, len(pages))]
    first = _plane(tiff, indices[0], data)
    meaning = meaning_of(first)
    layout = Layout(first.imagelength, first.imagewidth, meaning.channels, meaning.dtype)
    if by_rows:
        layout = Layout.of_array((len(indices), layout.height, layout.width), layout.dtype)
    elif len(indices) > 1:
        layout = replace(layout, channels=len(indices) * meaning.channels)
    else:
        layout = replace(layout, rgb=meaning.rgb, alpha=meaning.alpha)

    def load() -> Array:
        planes = [_decode(_plane(tiff, index, data), first, meaning, data) for index in indices]
        if by_rows:
            return np.stack(planes)[..., 0]
        return np.dstack(planes) if len(planes) > 1 else planes[0]

    orientation = first.tags.valueof(ORIENTATION_TAG)
    return Header(
        layout,
        load,
        pages=len(pages),
        orientation=int(orientation) if orientation in range(1, 9) else 1,
        copies=10 if meaning.steps else 4,
        first_color=meaning.first_color,
        inverts_mask=meaning.inverted and (tiff.is_shaped or tiff.is_imagej),
    )


def _plane(tiff: TiffFile, index: int, data: bytes) -> TiffPage:
    """Return a directory, once its pixels are known to be there and readable."""
    plane = tiff.pages[index].aspage()
    if plane.compression not in STREAMS and plane.compression not in PICTURES:
        raise UnsupportedError(f"the compression {getattr(plane.compression, 'name', 'unknown')}")
    if plane.imagedepth > 1:
        raise UnsupportedError("a volume in one page")
    if plane.tilelength * plane.tilewidth > max(
        4 * math.prod(plane.shaped[2:4]), LARGEST_PADDED_TILE
    ):
        raise ValueError("its tiles are far larger than the image")
    segments = list(zip(plane.dataoffsets, plane.databytecounts, strict=True))
    if len(segments) < math.prod(plane.chunked) and not plane.is_contiguous:
        raise ValueError("some of its strips or tiles are missing")
    if any(start + length > len(data) for start, length in segments):
        raise ValueError(CUT_SHORT)
    # Only tiles may be left out, to stand for empty areas.
    if not plane.is_tiled and not all(start and length for start, length in segments):
        raise ValueError("some of its strips are missing")
    return plane


def _decode(plane: TiffPage, first: TiffPage, meaning: Meaning, data: bytes) -> Array:
    if (plane.shaped, plane.dtype) != (first.shaped, first.dtype):
        raise ValueError("its channels differ in size or type")
    if pixels_in := PICTURES.get(plane.compression):
        # The last strip is often stored at full height, and JPEG pads to whole blocks.
        room = ((plane.tilelength or plane.rowsperstrip) + 16) * (
            (plane.tilewidth or plane.imagewidth) + 16
        )
        for start, length in zip(plane.dataoffsets, plane.databytecounts, strict=True):
            if length and pixels_in(data[start : start + length]) > max(room, 1024 * 1024):
                raise ValueError("a strip or tile is larger than declared")
    # Samples lie either first or last, and the other of those axes has length 1.
    stored = plane.asarray(squeeze=False, maxworkers=available_cpus())
    pixels = np.moveaxis(stored[:, 0], 0, 2).reshape(*stored.shape[2:4], -1)
    for step in meaning.steps:
        pixels = step(pixels)
    return pixels
