"""JPEG."""

import io

import imagecodecs
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from app.files.formats.header import Header
from core.source import Layout


def read(data: bytes, page: int) -> Header:
    picture = JpegImageFile(io.BytesIO(data))
    rgb = picture.mode != "L"
    layout = Layout(picture.height, picture.width, 3 if rgb else 1, np.dtype(np.uint8), rgb)
    orientation = picture.getexif().get(0x0112, 1)
    if picture.mode == "CMYK":
        return Header(layout, lambda: np.asarray(picture.convert("RGB")), orientation=orientation)
    return Header(
        layout,
        lambda: imagecodecs.jpeg8_decode(data),
        lambda: imagecodecs.jpeg8_decode(data, outcolorspace="GRAYSCALE"),
        orientation=orientation,
    )
