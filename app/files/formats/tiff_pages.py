"""Which of a TIFF's directories make up each page, with its channels."""

import math
import re
import struct
from collections.abc import Iterator
from itertools import islice

import numpy as np
from tifffile import TiffFile, TiffPageSeries

from app.files.formats.header import CUT_SHORT, MOST_PAGES, UnsupportedError

SUBFILE_TYPE, THUMBNAIL_OR_MASK = 254, 0b101
OLD_SUBFILE_TYPE, OLD_THUMBNAIL = 255, 2
MOST_TRAILING_CHANNELS = 16


def pages_of(tiff: TiffFile, data: bytes) -> list[list[int]]:
    """Return the directories of each page: one, or one for each channel."""
    try:
        extras = list(islice(_extras(tiff, data), MOST_PAGES + 1))
    except struct.error:
        raise ValueError(CUT_SHORT) from None
    if len(extras) > MOST_PAGES:
        raise UnsupportedError(f"more than {MOST_PAGES:,} pages")
    if _planes_declared(tiff) > len(extras) and tiff.is_imagej and not tiff.is_ome:
        raise ValueError("it holds fewer planes than it declares")
    if _names_its_channels(tiff) and _planes_declared(tiff) <= 4 * len(extras):
        stacks = [_stack(series) for series in tiff.series]
        if all(stacks):
            return [page for stack in stacks for page in stack if not extras[page[0]]]
    if all(extras) and tiff.pages.first.subifds:
        raise UnsupportedError("a camera's raw data")
    return [[index] for index, extra in enumerate(extras) if not extra or all(extras)]


def holds_one_row_per_page(tiff: TiffFile, pages: list[list[int]]) -> bool:
    """Spot (height, width, channels) saved by tifffile, which takes the last two for a page."""
    first = tiff.pages.first
    narrow = first.imagewidth <= MOST_TRAILING_CHANNELS
    shape = [len(pages), first.imagelength, first.imagewidth]
    described = first.shaped_description == f'{{"shape": {shape}}}'
    return described and narrow and first.imagewidth < min(shape[:2])


def _extras(tiff: TiffFile, data: bytes) -> Iterator[bool]:
    """Follow the directories, and yield whether each is a thumbnail or a mask.

    tifffile would stop quietly at a broken link, and parse every tag to find the type.
    """
    form, order = tiff.tiff, tiff.byteorder
    at, seen = tiff.pages.first.offset, set()
    while at and at not in seen:
        seen.add(at)
        (count,) = struct.unpack_from(form.tagnoformat, data, at)
        tags = at + form.tagnosize
        code, kind = struct.unpack_from(f"{order}HH", data, tags)
        value_format = order + ("H" if kind == 3 else "I")
        (value,) = struct.unpack_from(value_format, data, tags + 4 + form.offsetsize)
        if code == SUBFILE_TYPE:
            yield bool(value & THUMBNAIL_OR_MASK)
        else:
            yield code == OLD_SUBFILE_TYPE and value == OLD_THUMBNAIL
        (at,) = struct.unpack_from(form.offsetformat, data, tags + count * form.tagsize)


def _names_its_channels(tiff: TiffFile) -> bool:
    shaped = tiff.pages.first.shaped_description or ""
    return tiff.is_ome or tiff.is_imagej or bool(re.search(r'"axes": "\w*C', shaped))


def _planes_declared(tiff: TiffFile) -> int:
    """Count the planes that ImageJ or OME metadata claims, before tifffile makes room for them.

    OME counts an RGB plane as three.
    """
    if tiff.is_ome:
        images = re.findall(r"<(?:\w+:)?Pixels\s[^<>]*", tiff.pages.first.description)
        sizes = [re.findall(r"""Size[CZT]\s*=\s*["'](\d+)""", image) for image in images]
        return sum(math.prod(map(int, image)) for image in sizes)
    metadata = tiff.imagej_metadata or {}
    hyperstack = math.prod(int(metadata.get(axis, 1)) for axis in ("channels", "slices", "frames"))
    return max(hyperstack, int(metadata.get("images", 1)))


def _stack(series: TiffPageSeries) -> list[list[int]]:
    """Group a series' directories by page. Return nothing if some lie in other files."""
    planes = list(series)
    indices = [plane.index for plane in planes if plane is not None]
    axes = series.axes[: len(series.axes) - len(series.keyframe.shape)]
    if len(indices) != math.prod(series.shape[: len(axes)]):
        return []
    grid = np.reshape(indices, series.shape[: len(axes)])
    grid = np.moveaxis(grid, axes.index("C"), -1) if "C" in axes else grid[..., None]
    return list(grid.reshape(-1, grid.shape[-1]).tolist())
