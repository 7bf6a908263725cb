"""GIF. Each frame of an animation is a page."""

import io
import struct
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from PIL.GifImagePlugin import GifImageFile

from app.files.formats.header import CUT_SHORT, MOST_PAGES, Header, check_page
from app.files.formats.pillow import pixels_of
from core.source import Layout

EXTENSION, IMAGE, GRAPHIC_CONTROL = 0x21, 0x2C, 0xF9
SCREEN_END = 13


class Frame(NamedTuple):
    right: int
    bottom: int
    transparent: bool


def read(data: bytes, page: int | None) -> Header:
    # Pillow allocates a frame as it opens a file, so the sizes are read here first.
    try:
        width, height, flags = struct.unpack_from("<HHB", data, 6)
        frames = list(islice(_frames(data, SCREEN_END + _palette_bytes(flags)), MOST_PAGES + 1))
    except (IndexError, struct.error):
        raise ValueError(CUT_SHORT) from None
    index = check_page(page, len(frames))
    for frame in frames[: index + 1]:
        width, height = max(width, frame.right), max(height, frame.bottom)
    alpha = frames[0].transparent
    layout = Layout(height, width, 3 + alpha, np.dtype(np.uint8), rgb=True, alpha=alpha)
    return Header(
        layout,
        lambda: pixels_of(GifImageFile(io.BytesIO(data)), layout, index),
        pages=len(frames),
        copies=7,
        frames_decoded=index + 1,
        first_color=tuple(data[SCREEN_END : SCREEN_END + 3]) if _palette_bytes(flags) else None,
    )


def _frames(data: bytes, at: int) -> Iterator[Frame]:
    transparent = False
    while data[at] in (EXTENSION, IMAGE):
        if data[at] == IMAGE:
            left, top, width, height, flags = struct.unpack_from("<4HB", data, at + 1)
            yield Frame(left + width, top + height, transparent)
            at += 11 + _palette_bytes(flags)
        else:
            if data[at + 1] == GRAPHIC_CONTROL:
                transparent = bool(data[at + 3] & 1)
            at += 2
        while length := data[at]:
            at += length + 1
        at += 1


def _palette_bytes(flags: int) -> int:
    return 3 * (2 << (flags & 7)) if flags & 0x80 else 0
