"""Overwriting the pixels without data, at a cost that follows their number."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from core.arrays import Array, Axes, Mask2
from core.channels import WORKING_TYPES, over_large
from core.kernels import kernel
from core.lanes import LANES, fill, load_within, pack, store_within, where

Rows = Annotated[NDArray[np.uint8 | np.uint16 | np.float32], Axes(2)]  # channels interleaved


def blank(values: Array, valid: Mask2, value: float = 0) -> None:
    """Write `value` where a contiguous map or image is not valid."""
    if values.dtype in WORKING_TYPES:
        over_large(_blank, valid.shape, values.reshape(len(valid), -1), valid, float(value))
    else:
        values[~valid] = value


def blanked(pixels: Array, valid: Mask2, value: float = 0) -> Array:
    """Return a copy with `value` where it is not valid."""
    out = pixels.copy()
    blank(out, valid, value)
    return out


@kernel
def _blank(rows: Rows, valid: Mask2, value: float, top: int, bottom: int) -> None:
    width = valid.shape[1]
    channels = rows.shape[1] // width
    for y in range(top, bottom):
        for x in range(0, width, LANES):
            known = load_within(valid, (y, x)) > 0
            if not pack(~known):
                continue
            if not pack(known):
                for part in range(channels):
                    store_within(rows, (y, x * channels + part * LANES), fill(value))
            elif channels == 1:
                store_within(rows, (y, x), where(known, load_within(rows, (y, x)), value))
            else:
                for column in range(x, min(x + LANES, width)):
                    if not valid[y, column]:
                        for channel in range(channels):
                            rows[y, column * channels + channel] = value
