"""Windows bitmaps."""

import io

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from app.files.formats.header import Header, check_page
from app.files.formats.pillow import pixels_of
from core.source import Layout


def read(data: bytes, page: int | None) -> Header:
    check_page(page, 1)
    picture = BmpImageFile(io.BytesIO(data))
    rgb, alpha = picture.mode not in ("1", "L"), picture.mode == "RGBA"
    channels = (3 if rgb else 1) + alpha
    layout = Layout(picture.height, picture.width, channels, np.dtype(np.uint8), rgb, alpha)
    palette = picture.palette if picture.mode == "P" else None
    return Header(
        layout,
        lambda: pixels_of(BmpImageFile(io.BytesIO(data)), layout),
        copies=5,
        first_color=tuple(palette.palette[2::-1]) if palette else None,
    )
