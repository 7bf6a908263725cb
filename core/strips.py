"""Working through a large array a few rows at a time, so that temporaries stay in the cache."""

import math


def strips(shape: tuple[int, ...], elements: int) -> list[slice]:
    """Divide the first axis into slices of about this many elements each."""
    rows = max(elements // max(math.prod(shape[1:]), 1), 1)
    return [slice(top, min(top + rows, shape[0])) for top in range(0, shape[0], rows)]
