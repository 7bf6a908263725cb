"""HEIC and HEIF. libheif turns the picture upright itself, and widens 10 or 12 bits to 16."""

import io

import numpy as np
import pi_heif

from app.files.formats.header import CUT_SHORT, Header, check_page
from app.files.formats.values import unpremultiplied
from core.arrays import Array
from core.source import Layout

MOST_BOXES = 1000
UNWRITTEN = bytes(65_536)  # as a broken download ends; no coded picture does


def read(data: bytes, page: int | None) -> Header:
    _check_length(data)
    pictures = pi_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
    main_first = sorted(pictures, key=lambda picture: not picture.info["primary"])
    picture = main_first[check_page(page, len(main_first))]
    bands, _, depth = picture.mode.partition(";")
    width, height = picture.size
    dtype = np.dtype(np.uint16 if depth else np.uint8)
    layout = Layout(height, width, len(bands), dtype, bands.startswith("RGB"), bands[-1] in "Aa")

    def load() -> Array:
        pixels = np.array(picture)  # a view would outlive the memory, which `picture` owns
        return unpremultiplied(pixels) if bands.endswith("a") else pixels

    copies = 8 if bands.endswith("a") else 3
    return Header(layout, load, pages=len(main_first), has_main_page=True, copies=copies)


def _check_length(data: bytes) -> None:
    """Follow the outermost boxes, since libheif leaves the tiles that were cut off black."""
    start = 0
    for _ in range(MOST_BOXES):
        size, name = int.from_bytes(data[start : start + 4]), data[start + 4 : start + 8]
        if size == 0 or not name.isalnum():
            return  # a box that runs to the end, or a maker's trailer
        start += int.from_bytes(data[start + 8 : start + 16]) if size == 1 else size
        lost = start > len(data) or data.endswith(UNWRITTEN, 0, start)
        if lost and name in (b"meta", b"mdat"):
            raise ValueError(CUT_SHORT)
