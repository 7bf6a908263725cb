"""Operators and functions on vectors."""

import itertools
import operator
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from core.lanes.vectors import (
    FLAG,
    FLOAT,
    INT,
    Emit,
    Vector,
    call,
    floats_type,
    like,
    lowering,
    operation,
    repeat,
)


def _builtin(name: str, builder: Any, first: Any, *others: Any) -> Any:
    return call(builder, f"llvm.{name}.v{first.type.count}f32", first.type, first, *others)


def _unary(function: Any, emit: Emit) -> None:
    type_callable(function)(lambda _: lambda a: a if isinstance(a, Vector) else None)
    lower_builtin(function, Vector)(lowering(emit))


def _binary(function: Any, element: Any, emit: Emit) -> None:
    def infer(a: Any, b: Any) -> Any:
        vectors = {one for one in (a, b) if isinstance(one, Vector)}
        return Vector(element, vectors.pop().count) if len(vectors) == 1 else None

    type_callable(function)(lambda _: infer)
    for kinds in itertools.product((Vector, types.Number), repeat=2):
        if Vector in kinds:
            lower_builtin(function, *kinds)(lowering(emit))


def _compare(sign: str, builder: Any, first: Any, second: Any) -> Any:
    return builder.fcmp_ordered(sign, first, second)


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _binary(getattr(operator, _name), FLOAT, getattr(ir.IRBuilder, _code))
    _binary(getattr(operator, "i" + _name), FLOAT, getattr(ir.IRBuilder, _code))
for _name, _code in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _binary(getattr(operator, _name), FLAG, partial(_compare, _code))
_binary(operator.and_, FLAG, ir.IRBuilder.and_)
_binary(operator.or_, FLAG, ir.IRBuilder.or_)
_unary(operator.invert, ir.IRBuilder.not_)
_unary(operator.neg, ir.IRBuilder.fneg)
_unary(abs, partial(_builtin, "fabs"))


@operation
def fill(_: Any, number: Any, count: Any = None) -> Any:
    """`fill(number)`: the number in every lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = context.cast(builder, values[0], number, types.float32)
        return repeat(builder, value, signature.return_type.count)

    return floats_type(count)(number, count or types.none), lower


@operation
def where(_: Any, flags: Any, chosen: Any, otherwise: Any) -> Any:
    """`where(flags, chosen, otherwise)`, as in NumPy."""
    return Vector(FLOAT, flags.count)(flags, chosen, otherwise), lowering(ir.IRBuilder.select)


@operation
def signed_like(_: Any, lanes: Any, signs: Any) -> Any:
    """`signed_like(lanes, signs)`, as NumPy's `copysign`."""
    return lanes(lanes, signs), lowering(partial(_builtin, "copysign"))


@operation
def sqrt(_: Any, lanes: Any) -> Any:
    return lanes(lanes), lowering(partial(_builtin, "sqrt"))


@operation
def floor(_: Any, lanes: Any) -> Any:
    return lanes(lanes), lowering(partial(_builtin, "floor"))


@operation
def lane_sum(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, as a number."""

    def emit(builder: Any, vector: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{lanes.count}f32"
        added = call(builder, name, FLOAT, FLOAT(-0.0), vector)
        added.fastmath.add("reassoc")
        return added

    return types.float32(lanes), lowering(emit)


@operation
def to_bits(_: Any, lanes: Any) -> Any:
    """Each float's bits, read as a signed integer: a scaled logarithm, nearly."""
    return lanes(lanes), lowering(lambda b, a: b.sitofp(b.bitcast(a, like(a, INT)), a.type))


@operation
def from_bits(_: Any, lanes: Any) -> Any:
    """The inverse of `to_bits`."""
    return lanes(lanes), lowering(lambda b, a: b.bitcast(b.fptosi(a, like(a, INT)), a.type))


@operation
def pack(_: Any, flags: Any) -> Any:
    """Flags as an unsigned integer, the first lane in the lowest bit."""
    word = types.Integer.from_bitwidth(flags.count, signed=False)
    return word(flags), lowering(lambda builder, a: builder.bitcast(a, ir.IntType(flags.count)))


@operation
def unpack(_: Any, word: Any) -> Any:
    """The inverse of `pack`."""

    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.bitcast(values[0], ir.VectorType(FLAG, word.bitwidth))

    return Vector(FLAG, word.bitwidth)(word), lower


@operation
def shifted(_: Any, earlier: Any, lanes: Any) -> Any:
    """`shifted(earlier, lanes)`: each lane moved up by one, after the last of `earlier`."""
    picks = ir.VectorType(INT, lanes.count)([*range(lanes.count - 1, 2 * lanes.count - 1)])
    return lanes(earlier, lanes), lowering(lambda b, *both: b.shuffle_vector(*both, picks))
