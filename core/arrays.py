"""Array types, named for element and number of axes. Kernels are compiled from these."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Axes:
    """Marks a C-contiguous array with this many axes."""

    count: int
    readonly: bool = False


Array = NDArray[Any]

Floats1 = Annotated[NDArray[np.float32], Axes(1)]
Floats2 = Annotated[NDArray[np.float32], Axes(2)]
Floats3 = Annotated[NDArray[np.float32], Axes(3)]

Doubles1 = Annotated[NDArray[np.float64], Axes(1)]
Doubles2 = Annotated[NDArray[np.float64], Axes(2)]
Doubles3 = Annotated[NDArray[np.float64], Axes(3)]

Bytes1 = Annotated[NDArray[np.uint8], Axes(1)]
Bytes2 = Annotated[NDArray[np.uint8], Axes(2)]
Bytes3 = Annotated[NDArray[np.uint8], Axes(3)]

Shorts2 = Annotated[NDArray[np.int16], Axes(2)]

Ints1 = Annotated[NDArray[np.int32], Axes(1)]
Ints2 = Annotated[NDArray[np.int32], Axes(2)]

Longs1 = Annotated[NDArray[np.int64], Axes(1)]
Longs2 = Annotated[NDArray[np.int64], Axes(2)]

Indices1 = Annotated[NDArray[np.uint32], Axes(1)]  # unsigned, so kernels skip wrapping them

Labels1 = Annotated[NDArray[np.uint32], Axes(1)]
Labels2 = Annotated[NDArray[np.uint32], Axes(2)]

Bits2 = Annotated[NDArray[np.uint64], Axes(2)]  # 64 pixels to an item

Mask1 = Annotated[NDArray[np.bool_], Axes(1)]
Mask2 = Annotated[NDArray[np.bool_], Axes(2)]

# (height, width, channels). A kernel that takes these is compiled three times, so few do.
Pixels = Annotated[NDArray[np.uint8 | np.uint16 | np.float32], Axes(3, readonly=True)]
Integers = Annotated[NDArray[np.uint8 | np.uint16], Axes(3, readonly=True)]
ReadBytes3 = Annotated[NDArray[np.uint8], Axes(3, readonly=True)]
