"""Asking for memory before it is needed."""

from typing import Any

from llvmlite import ir
from numba import types

from core.lanes.vectors import INT, call, operation

READ, SECOND_LEVEL, DATA = INT(0), INT(2), INT(1)


@operation
def prefetch(_: Any, array: Any, item: Any) -> Any:
    """`prefetch(array, n)`: start to fetch its nth item. Past its end, this does no harm."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        start = context.make_array(array)(context, builder, values[0]).data
        address = builder.gep(start, [values[1]])
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, READ, SECOND_LEVEL, DATA)
        return context.get_dummy_value()

    return types.void(array, types.intp), lower
