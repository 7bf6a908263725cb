"""Which of a TIFF's directories make up each page, with its channels.

tifffile's own series are not used: they open the files that metadata names, and allocate for as
many planes as it claims.
"""

import json
import math
import struct
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any
from xml.etree import ElementTree

import numpy as np
from tifffile import TiffFile

from app.files.formats.header import CUT_SHORT, MOST_PAGES, UnsupportedError
from core.arrays import Array

Pages = list[list[int]]  # the directories of each page: one, or one for each channel

SUBFILE_TYPE, THUMBNAIL_OR_MASK = 254, 0b101
OLD_SUBFILE_TYPE, OLD_THUMBNAIL = 255, 2
MOST_TRAILING_CHANNELS = 16


def pages_of(tiff: TiffFile, data: bytes) -> Pages:
    try:
        extras = list(islice(_extras(tiff, data), MOST_PAGES + 1))
    except struct.error:
        raise ValueError(CUT_SHORT) from None
    count = len(extras)
    if count > MOST_PAGES:
        raise UnsupportedError(f"more than {MOST_PAGES:,} pages")
    if all(extras) and tiff.pages.first.subifds:
        raise UnsupportedError("a camera's raw data")
    pages = _ome_pages(tiff, count) or _imagej_pages(tiff, count) or _array_pages(tiff, count)
    pages = pages or [[index] for index in range(count)]
    return [page for page in pages if not extras[page[0]]] or pages


def holds_one_row_per_page(tiff: TiffFile, pages: Pages) -> bool:
    """Spot (height, width, channels) saved by tifffile, which takes the last two for a page."""
    first, array = tiff.pages.first, _saved_array(tiff)
    height, width, channels = shape = [len(pages), first.imagelength, first.imagewidth]
    if array.get("shape") != shape:
        return False
    if "axes" in array:
        return array["axes"] in ("YXC", "YXS")
    return channels <= MOST_TRAILING_CHANNELS and channels < min(height, width)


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


def _imagej_pages(tiff: TiffFile, count: int) -> Pages:
    metadata = tiff.imagej_metadata or {}
    planes, channels = int(metadata.get("images", 1)), int(metadata.get("channels", 1))
    if planes > count:
        raise ValueError("it holds fewer planes than it declares")
    if channels < 2 or count % channels:
        return []
    return _grouped(np.arange(count), (-1, channels), "IC")


def _saved_array(tiff: TiffFile) -> dict[str, Any]:
    """Return the shape, and perhaps the axes, that tifffile notes when it saves an array."""
    description = tiff.pages.first.shaped_description or ""
    return dict(json.loads(description)) if description.startswith("{") else {}


def _array_pages(tiff: TiffFile, count: int) -> Pages:
    array = _saved_array(tiff)
    axes = array.get("axes", "")[: -len(tiff.pages.first.shape)]
    shape = array.get("shape", [])[: len(axes)]
    is_whole = "C" in axes and len(shape) == len(axes) and math.prod(shape) == count
    return _grouped(np.arange(count), shape, axes) if is_whole else []


def _ome_pages(tiff: TiffFile, count: int) -> Pages:
    """Return nothing unless every plane that the metadata describes is in this file."""
    if not tiff.is_ome:
        return []
    root, pages = ElementTree.fromstring(tiff.pages.first.description), []
    for image in root.iterfind("{*}Image/{*}Pixels"):
        sizes = {axis: int(image.get(f"Size{axis}", 1)) for axis in "CZT"}
        for channel in islice(image.iterfind("{*}Channel"), 1):
            sizes["C"] //= int(channel.get("SamplesPerPixel", 1))  # RGB lies in one directory
        if not 0 < math.prod(sizes.values()) <= count:
            return []
        axes = image.get("DimensionOrder", "XYCZT")[:1:-1]
        shape = [sizes[axis] for axis in axes]
        directories = _ome_directories(image, root.get("UUID"), shape, axes)
        if len(directories) < math.prod(shape):
            return []
        pages += _grouped(np.array([directories[at] for at in sorted(directories)]), shape, axes)
        count -= len(directories)
    return pages


def _ome_directories(
    image: ElementTree.Element, uuid: str | None, shape: list[int], axes: str
) -> dict[int, int]:
    """Return the directory of each plane that is in this file, by its place in the image."""
    directories: dict[int, int] = {}
    for run in image.iterfind("{*}TiffData"):
        if uuid and run.findtext("{*}UUID", uuid).strip() != uuid:
            continue
        start = int(np.ravel_multi_index([int(run.get(f"First{axis}", 0)) for axis in axes], shape))
        length = int(run.get("PlaneCount", 1 if "IFD" in run.attrib else MOST_PAGES))
        for step in range(min(length, math.prod(shape) - start)):
            if start + step in directories:
                return {}
            directories[start + step] = int(run.get("IFD", 0)) + step
    return directories


def _grouped(directories: Array, shape: Sequence[int], axes: str) -> Pages:
    grid = np.moveaxis(directories.reshape(shape), axes.index("C"), -1)
    return list(grid.reshape(-1, grid.shape[-1]).tolist())
