"""Sixteen floats as one value, for kernels whose loops are too short to be vectorised for them.

Lanes take +, − and *, with each other or with a number. LLVM fits them to any processor's vectors.
Nothing checks bounds: sixteen elements must exist from every index given.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

Lanes: TypeAlias = Any

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_FLAGS = ("contract", "nsz")
_Emit = Callable[..., Any]


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _repeated(builder: Any, value: Any) -> Any:
    vector = ir.Constant(ir.VectorType(value.type, WIDTH), None)
    first = builder.insert_element(vector, value, ir.IntType(32)(0))
    everywhere = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None)
    return builder.shuffle_vector(first, vector, everywhere)


def _declare(returns: Any, emit: _Emit, *kinds: Any) -> tuple[Any, _Emit]:
    """Type a call. `emit` gets a number as lanes, and an array with its index as an address."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pending, operands = zip(kinds, values, strict=True), []
        for kind, value in pending:
            if isinstance(kind, types.Array):
                data = context.make_array(kind)(context, builder, value).data
                vector = ir.VectorType(context.get_data_type(kind.dtype), WIDTH)
                value = builder.bitcast(builder.gep(data, [next(pending)[1]]), vector.as_pointer())
            elif kind != _LANES:
                element = kind if kind == types.int32 else types.float32
                value = _repeated(builder, context.cast(builder, value, kind, element))
            operands.append(value)
        result = emit(builder, *operands)
        return context.get_dummy_value() if returns == types.none else result

    return returns(*kinds), generate


def _choose(builder: Any, value: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", value, limit), then, otherwise)


def _spread(_: Any, number: Any) -> Any:
    """spread(number): the number in every lane."""
    return _declare(_LANES, lambda builder, lanes: lanes, number)


def _counting(_: Any) -> Any:
    """counting(): 0, 1, … 15."""
    return _declare(_LANES, lambda builder: _VECTOR([float(lane) for lane in range(WIDTH)]))


def _load(_: Any, array: Any, index: Any) -> Any:
    """load(array, index): float32 elements from the index on."""
    return _declare(_LANES, lambda builder, address: builder.load(address, align=4), array, index)


def _store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """store(array, index, lanes)"""

    def emit(builder: Any, address: Any, value: Any) -> None:
        builder.store(value, address, align=4)

    return _declare(types.none, emit, array, index, lanes)


def _store_below(_: Any, array: Any, index: Any, value: Any, limit: Any, new: Any) -> Any:
    """store_below(array, index, value, limit, new): write float32 or int32 where value < limit."""

    def emit(builder: Any, address: Any, *operands: Any) -> None:
        builder.store(_choose(builder, *operands, builder.load(address, align=4)), address, align=4)

    return _declare(types.none, emit, array, index, value, limit, new)


def _where_below(_: Any, value: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """where_below(value, limit, then, otherwise)"""
    return _declare(_LANES, _choose, value, limit, then, otherwise)


def _total(_: Any, lanes: Any) -> Any:
    """total(lanes): their sum."""

    def emit(builder: Any, value: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{WIDTH}f32"
        add = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add, [ir.FloatType()(-0.0), value], fastmath=("reassoc",))

    return _declare(types.float32, emit, lanes)


def _define_operator(instruction: str, *spellings: Any) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=_FLAGS)

    apply = intrinsic(lambda _, left, right: _declare(_LANES, emit, left, right))
    for spelling in spellings:
        overload(spelling, jit_options={"forceinline": True})(
            lambda a, b: (lambda a, b: apply(a, b)) if _LANES in (a, b) else None
        )


spread, counting, load, store = map(intrinsic, (_spread, _counting, _load, _store))
store_below, where_below, total = map(intrinsic, (_store_below, _where_below, _total))
_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub)
_define_operator("fmul", operator.mul, operator.imul)
