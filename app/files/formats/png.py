"""PNG."""

import io

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import PngImageFile

from app.files.formats.header import Header
from core.source import Layout


def read(data: bytes, page: int) -> Header:
    picture = PngImageFile(io.BytesIO(data))
    depth, color_type = data[24:26]
    rgb, alpha = bool(color_type & 2), bool(color_type & 4) or "transparency" in picture.info
    dtype = np.dtype(np.uint16 if depth == 16 else np.uint8)
    layout = Layout(picture.height, picture.width, (3 if rgb else 1) + alpha, dtype, rgb, alpha)
    return Header(layout, lambda: imagecodecs.png_decode(data))
