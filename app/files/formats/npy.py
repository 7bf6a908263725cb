"""NumPy arrays of numbers. The bytes are only ever viewed as such: nothing is unpickled."""

import io
import math

import numpy as np
from numpy.lib import format as npy_format

from app.files.formats.header import CUT_SHORT, Header, UnsupportedError, check_page
from core.parameters import MOST_CHANNELS
from core.source import Layout


def read(data: bytes, page: int | None) -> Header:
    file = io.BytesIO(data)
    first_version = npy_format.read_magic(file) == (1, 0)
    parse = npy_format.read_array_header_1_0 if first_version else npy_format.read_array_header_2_0
    shape, by_columns, stored = parse(file)
    if stored.kind not in "buif" or stored.itemsize > 8:
        raise UnsupportedError(f"values of type {stored}; pixels are real numbers of up to 64 bits")
    if len(shape) not in (2, 3, 4) or min(shape) < 1:
        raise UnsupportedError(
            f"the shape {shape}; an image is (height, width) or (height, width, channels)"
        )
    if file.tell() + math.prod(shape) * stored.itemsize > len(data):
        raise ValueError(CUT_SHORT)

    values = np.frombuffer(data, stored, math.prod(shape), file.tell())
    array = values.reshape(shape, order="F" if by_columns else "C")
    asked_as_stack = array.ndim == 3 and page is not None and shape[2] > MOST_CHANNELS
    stack = array if array.ndim == 4 or asked_as_stack else array[None]
    pixels = stack[check_page(page, len(stack))]
    layout = Layout.of_array(pixels.shape, stored.newbyteorder("="))
    return Header(layout, lambda: pixels.astype(layout.dtype, order="C"), pages=len(stack))
